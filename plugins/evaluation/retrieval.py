"""How many of each row's true neighbours do its scores still find? This sizes a vector index."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Distance,
    Evaluation,
    Evaluator,
    Metric,
    Plot,
    Series,
    Skip,
    dense,
    plural,
    progress,
    random_stream,
    spread_counts,
    warn,
)

from .helpers.comparison import Comparison, in_points, winner
from .helpers.methods import method_name
from .helpers.quantize import most_bits, quantized
from .helpers.search import Found, Search

BYTES = 4  # a float32, as vector indexes store them
# In the order in which they win a tie: the simplest first
ARMS = {
    "recall_quantized": "quantization",
    "recall_truncated": "truncation",
    "recall": "PCA",
    "recall_pca_quantized": "PCA and quantization",
    "recall_random": "random projection",
}


@dataclass(frozen=True)
class Retrieval(Evaluator):
    """Recall of the true nearest neighbours, beside quantization and truncation."""

    name = "retrieval"
    neighbours: Count = 10
    distance: Distance = "euclidean"
    max_rows: Count = 100_000

    def evaluate(self, context: Context) -> Evaluation:
        context = context.sample(self.max_rows)
        data, model = context.data, context.model
        if len(data) <= self.neighbours + 1:
            raise Skip(f"it needs more rows than retrieval.neighbours={self.neighbours}")
        if self.distance != "euclidean" and context.matrix.center:
            warn(f"Centring changes which rows are nearest by {self.distance}. Try center=false.")
        x = dense(model.prepare(data.rows.load()))
        search = Search(context, x, self.neighbours, self.distance)
        scores = model.project(x)
        if model.whiten != "none":  # ZCA's rotation back changes no distance
            scores = replace(model.axes, whiten="pca").whitened(scores)
        noise = random_stream(context.seed, self.name).standard_normal((x.shape[1], model.k))
        random, more = x @ np.linalg.qr(noise)[0], _more_scores(context)

        @cache
        def coded(bits: int, count: int = 0) -> Found:
            """All the features, or `count` scores. Queries are not rounded, as in an index."""
            vectors = more[:, :count] if count else x
            key = "coded", bits, count
            return context.shared(key, lambda: search.among(quantized(vectors, bits), vectors))

        rows: list[dict[str, Any]] = []
        for k in progress(spread_counts(model.k, 6).tolist(), "Searching"):
            ours, chance = search.among(scores[:, :k]), search.among(random[:, :k])
            bits = most_bits(x.shape[1], BYTES * k)
            mixes = [(depth, min(8 * BYTES * k // depth, more.shape[1])) for depth in (8, 4)]
            mix = max(mixes, key=lambda mix: coded(*mix).recall)
            row: dict[str, Any] = {"k": k, "bytes": BYTES * k, "recall": ours.recall}
            row["recall_random"] = chance.recall
            if not np.isnan(search.precision):
                row |= {"precision": ours.precision, "precision_random": chance.precision}
                row["precision_raw"] = search.precision
            row["recall_truncated"] = context.shared(k, partial(search.among, x[:, :k])).recall
            row["recall_quantized"] = coded(bits).recall if bits else np.nan
            row["recall_pca_quantized"] = coded(*mix).recall
            row |= {"bits": bits or None, "pca_bits": mix[0], "pca_k": mix[1]}
            rows.append(row | {"best": _best(row)})

        table, last = {name: [row[name] for row in rows] for name in rows[0]}, rows[-1]
        measured = [name for name in last if name.startswith(("bytes", "recall", "precision"))]
        metrics = {f"retrieval/{name}": last[name] for name in measured if last[name] >= 0}
        findings = self._findings(rows, x.shape[1])
        if context.method:
            recall = search.among(context.method.scores(data.rows.load())).recall
            metrics["retrieval/recall_method"] = recall
            size = BYTES * context.method.k
            findings.append(
                f"The scores of {method_name(context)} find {recall:.1%}, at {size:,} bytes."
            )
        if bits:
            hits = {"recall": ours.hits, "quantized": coded(bits).hits}
            paired = Comparison(hits, np.array([len(ours.hits)]), [len(x)])
            gap = paired.difference("recall", "quantized")
            verdict = winner(gap, "PCA", "quantization")
            findings.insert(1, f"At that size, {verdict}: {in_points(gap)} for PCA.")
        figures = [_plot("Recall", table, ARMS)]
        if "precision" in last:
            findings.append(
                f"{last['precision']:.1%} of the neighbours by PCA share the row's label; with "
                f"all features, {search.precision:.1%}."
            )
            names = {"precision": "PCA", "precision_random": "random projection"}
            figures.append(
                _plot("Precision by label", table, names | {"precision_raw": "all features"})
            )
        if len(search.queries) < len(x):
            findings.append(f"A seeded sample of {len(search.queries):,} rows served as queries.")
        findings += context.sample_note()
        return Evaluation(
            metrics, {}, {"retrieval": table}, figures, findings, declared=_declared(metrics)
        )

    def _findings(self, rows: list[dict[str, Any]], width: int) -> list[str]:
        last = rows[-1]
        rival = "Quantizing all the coordinates does not fit in that size"
        if last["bits"]:
            depth = plural(last["bits"], "bit")
            rival = f"All the coordinates at {depth} find {last['recall_quantized']:.1%}"
        best = [f"{row['bytes']:,}: {row['best']} ({_most(row):.1%})" for row in rows]
        return [
            f"At {last['bytes']:,} bytes a row in place of {BYTES * width:,}, PCA's scores find "
            f"{last['recall']:.1%} of the {self.neighbours} nearest neighbours ({self.distance}). "
            f"{rival}; truncation finds {last['recall_truncated']:.1%}, and a random "
            f"projection {last['recall_random']:.1%}.",
            f"The best choice, by the most bytes a row: {'; '.join(reversed(best))}.",
        ]


def _more_scores(context: Context) -> Array:
    """As many components as fit in the same bytes at 4 bits each."""
    training = context.training.sample(len(context.data)).data
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of weak components, which the user did not ask for
        model = context.fit(training.rows, 2 * BYTES * context.model.k)
    return dense(model.project(model.prepare(context.data.rows.load())))[:, : model.rank]


def _most(row: Mapping[str, Any]) -> float:
    return np.nanmax([row[arm] for arm in ARMS])


def _best(row: Mapping[str, Any]) -> str:
    arm = next(arm for arm in ARMS if row[arm] == _most(row))
    return {
        "recall_quantized": f"all coordinates at {plural(row['bits'] or 0, 'bit')}",
        "recall_pca_quantized": f"{plural(row['pca_k'], 'component')} at {row['pca_bits']} bits",
    }.get(arm, ARMS[arm])


def _declared(metrics: Mapping[str, float]) -> dict[str, Metric]:
    declared = dict.fromkeys(metrics, Metric("higher", "share", column=False))
    declared["retrieval/bytes"] = Metric("lower", "bytes", column=False)
    declared["retrieval/recall"] = Metric("higher", "share", heading="recall")
    if "retrieval/recall_method" in metrics:
        own = Metric(
            "higher", "share", True, heading="method recall", stands_for="retrieval/recall"
        )
        declared["retrieval/recall_method"] = own
    rival = Metric("higher", "share", baseline_of="retrieval/recall")
    for arm, heading in (("recall_quantized", "quantized"), ("recall_pca_quantized", "both")):
        declared[f"retrieval/{arm}"] = replace(rival, heading=heading, title=ARMS[arm])
    return declared


def _plot(title: str, table: Mapping[str, Any], names: Mapping[str, str]) -> Plot:
    series = [
        Series(
            name, table["bytes"], 100 * np.array(table[key]), "dashes" if "raw" in key else "line"
        )
        for key, name in sorted(names.items())
        if not np.isnan(table[key]).all()
    ]
    return Plot(title, "Bytes a row", f"{title} (%)", series)
