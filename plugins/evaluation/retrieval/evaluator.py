"""How many of a query's true neighbours do the scores still find? This sizes a vector index."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import (
    Context,
    Count,
    Distance,
    Evaluation,
    Evaluator,
    Metric,
    Share,
    Skip,
    plural,
    progress,
    spread_counts,
    warn,
)

from ...library.comparison.scores import Comparison, in_points, winner
from ...library.method_names import method_name
from .indexes import FLOAT_BITS, Index, Indexes, fit_components
from .recall_table import ARMS, BYTES, MIXED_BITS, Row, best_arm, by_scores, compare_at, plots
from .recall_target import size_for
from .search import Search


@dataclass(frozen=True)
class Retrieval(Evaluator):
    """Recall of the true nearest neighbours, beside quantization and truncation."""

    name = "retrieval"
    neighbours: Count = 10
    distance: Distance = "euclidean"
    target: Share | None = None
    rescore: Count = 4
    max_rows: Count = 100_000

    def evaluate(self, context: Context) -> Evaluation:
        chooser = self._chooser(context)
        if self.distance != "euclidean" and context.matrix.center:
            warn(f"Centring changes which rows are nearest by {self.distance}. Try center=false.")
        return self._evaluation(context, chooser, test=None)

    def evaluate_test(self, context: Context) -> Evaluation:
        chooser = self._chooser(context)
        test = Indexes(self._search(context, "test"), chooser.pca)
        return self._evaluation(context, chooser, test)

    def _chooser(self, context: Context) -> Indexes:
        """The indexes under the queries that make every choice, which are never the test rows."""
        search = self._search(context, "validation" if context.data.has("validation") else None)
        count = context.model.k * FLOAT_BITS // min(MIXED_BITS)
        if self.target is not None:
            count = search.stored.shape[1]
        return Indexes(search, fit_components(search, count))

    def _search(self, context: Context, split: str | None) -> Search:
        training = context.training.sample(self.max_rows)
        if len(training.data) <= self.neighbours + 1:
            raise Skip(f"it needs more rows than retrieval.neighbours={self.neighbours}")
        return Search(
            training,
            context.data.among(split) if split else None,
            neighbours=self.neighbours,
            candidates=self.neighbours * (1 if self.target is None else self.rescore),
            distance=self.distance,
        )

    def _evaluation(self, context: Context, chooser: Indexes, test: Indexes | None) -> Evaluation:
        indexes = test or chooser
        search = indexes.search
        counts = spread_counts(context.model.k, 6).tolist()
        rows = [compare_at(k, indexes, chooser) for k in progress(counts, "Searching")]
        last = rows[-1]
        table = {name: [row[name] for row in rows] for name in last}
        measured = [name for name in last if name.startswith(("bytes", "recall", "precision"))]
        metrics = {f"retrieval/{name}": last[name] for name in measured if last[name] >= 0}

        has_validation = context.data.has("validation")
        chosen_on = "the validation rows" if has_validation else "the stored rows themselves"
        if test:
            opening = f"As queries against {len(search.stored):,} training rows"
        else:
            opening = f"With {chosen_on} as queries"
        findings = [f"{opening}, {self._recalls(last, indexes.width)}", *_verdict(last, indexes)]
        if not test:
            best = [best_arm(row, indexes.width) for row in rows]
            table["best"] = [name for name, _ in best]
            findings.append(_best_by_size(table["bytes"], best))
        if method := context.method:
            sides = (method.scores(side.rows.load()) for side in (search.documents, search.queries))
            recall = search.among(*sides).recall
            metrics["retrieval/recall_method"] = recall
            size = BYTES * method.k
            findings.append(
                f"The scores of {method_name(context)} find {recall:.1%}, at {size:,} bytes."
            )
        declared = _declared(metrics, leads=test is not None)
        if self.target is not None:
            sized = size_for(self.target, chooser, test, chosen_on)
            metrics.update(sized.metrics)
            declared.update(sized.declared)
            findings[1:1] = sized.findings
        return Evaluation(
            metrics,
            tables={"retrieval": table},
            figures=plots(table),
            findings=[*findings, *_remarks(last, search, is_test=test is not None)],
            declared=declared,
        )

    def _recalls(self, row: Row, width: int) -> str:
        rival = "Quantizing all the coordinates does not fit in that size"
        if row["bits"]:
            depth = plural(row["bits"], "bit")
            rival = f"All the coordinates at {depth} find {row['recall_quantized']:.1%}"
        return (
            f"at {row['bytes']:,} bytes a row in place of {BYTES * width:,}, PCA's scores find "
            f"{row['recall']:.1%} of the {self.neighbours} nearest neighbours ({self.distance}). "
            f"{rival}; truncation finds {row['recall_truncated']:.1%}, and a random "
            f"projection {row['recall_random']:.1%}."
        )


def _verdict(row: Row, indexes: Indexes) -> list[str]:
    """PCA against quantization, if that fits."""
    if not row["bits"]:
        return []
    search = indexes.search
    rival = Index(pca=False, length=indexes.width, bits=row["bits"])
    hits = {"pca": by_scores(search, row["k"]).hits, "quantized": indexes.found(rival).hits}
    paired = Comparison(hits, np.array([len(search.asked)]), [len(search.stored)])
    gap = paired.difference("pca", "quantized")
    verdict = winner(gap, "PCA", "quantization")
    return [f"At {row['bytes']:,} bytes, {verdict}: {in_points(gap)} for PCA."]


def _best_by_size(sizes: list[int], best: list[tuple[str, float]]) -> str:
    pairs = zip(sizes, best, strict=True)
    choices = [f"{size:,}: {name} ({recall:.1%})" for size, (name, recall) in pairs]
    return f"The best choice, by the most bytes a row: {'; '.join(reversed(choices))}."


def _remarks(row: Row, search: Search, is_test: bool) -> list[str]:
    remarks = []
    if "precision" in row:
        remarks.append(
            f"{row['precision']:.1%} of the neighbours by PCA share the query's label; with "
            f"all features, {search.precision:.1%}."
        )
    if search.is_sample:
        remarks.append(f"A seeded sample of {len(search.asked):,} rows served as queries.")
    return remarks if is_test else [*remarks, *search.context.sample_note()]


def _declared(metrics: Mapping[str, float], leads: bool) -> dict[str, Metric]:
    declared = dict.fromkeys(metrics, Metric("higher", "share", column=False))
    declared["retrieval/bytes"] = Metric("lower", "bytes", column=False)
    declared["retrieval/recall"] = Metric("higher", "share", headline=leads, heading="recall")
    if "retrieval/recall_method" in metrics:
        own = Metric(
            "higher", "share", True, heading="method recall", stands_for="retrieval/recall"
        )
        declared["retrieval/recall_method"] = own
    rival = Metric("higher", "share", baseline_of="retrieval/recall")
    for arm, heading in (("recall_quantized", "quantized"), ("recall_pca_quantized", "both")):
        declared[f"retrieval/{arm}"] = replace(rival, heading=heading, title=ARMS[arm])
    return declared
