"""Clusters of rows, by Ward's method on their scores, as FactoMineR's HCPC finds them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Dataset,
    Evaluation,
    Evaluator,
    Metric,
    Model,
    Plot,
    Series,
    Skip,
    UserError,
    fits,
    one_blas_thread,
    seeded_choice,
)

from .dendrogram import dendrogram
from .nearest_cluster import clusters_of, fit_nearest_cluster
from .profiles import profiles, sentence
from .separation import DRAWS, Comparison, compare_with_chance, silhouettes
from .ward import MOST_ROWS, Tree, grow

FEWEST_ROWS, MOST_TRIED, MOST_CLUSTERS = 4, 10, 50
LEVEL = 0.05
CLEAR_GAIN = 0.25  # of the way from the silhouette by chance to 1
CLEAR_LEAD = 0.03  # of the best count's silhouette over the next


@dataclass(frozen=True)
class Clusters(Evaluator):
    """Ward's clusters of the rows: how clear they are, what marks each, and one for new rows."""

    name = "clusters"
    count: Count | None = None  # by default it is chosen by the silhouette

    def __post_init__(self) -> None:
        if self.count is not None and not 2 <= self.count <= MOST_CLUSTERS:
            raise UserError(f"clusters.count must be from 2 to {MOST_CLUSTERS}, or null to choose.")

    def suggestion(self, context: Context) -> str | None:
        data = context.data
        has_outcome = data.labels is not None or data.targets is not None
        if has_outcome or data.rowless or data.weights is not None or len(data) < 10:
            return None
        return '"also=[clusters]" sorts the rows into clusters, and says what marks each.'

    def evaluate(self, context: Context) -> Evaluation:
        model, data, training = context.final, context.data, context.training.data
        if len(training) < FEWEST_ROWS:
            raise Skip(f"it needs at least {FEWEST_ROWS} rows")
        if not fits(24 * len(data) * model.k):
            raise Skip("the scores do not fit in memory. Lower k, or raise memory")
        scores = _scores(model, training)
        tree = grow(scores, context.seed)
        counts = self._counts(tree)
        cuts = [tree.clusters(count) for count in counts]
        measured = seeded_choice(len(scores), MOST_ROWS, context.seed)
        with one_blas_thread():
            widths = silhouettes(scores[measured], [x[tree.leaf_of_row[measured]] for x in cuts])
            comparison = compare_with_chance(context, scores, counts)
        beats_chance = comparison.p <= LEVEL
        best = int(np.lexsort((-widths, ~beats_chance))[0])
        count = counts[best]

        head = fit_nearest_cluster(tree.leaves, cuts[best])
        clusters = clusters_of(scores, head.state)
        of_all_rows = clusters
        if len(data) > len(training):
            of_all_rows = clusters_of(_scores(model, data), head.state)
        table = profiles(training, clusters, count)

        findings = [_verdict(counts, widths, comparison, best)]
        figures = [dendrogram(tree, cuts[best], training)]
        if len(counts) > 1:
            figures.append(_silhouette_plot(counts, widths, comparison, count))
        for number in np.unique(clusters).tolist():
            rows = np.flatnonzero(clusters == number)
            findings.append(sentence(table, number, len(rows), _typical(training, scores, rows)))
        return Evaluation(
            metrics={
                "clusters/silhouette": widths[best],
                "clusters/count": count,
                "clusters/p": comparison.p[best],
            },
            declared={
                "clusters/silhouette": Metric("higher", heading="silhouette", depends_on=["k"]),
                "clusters/count": Metric(heading="clusters"),
                "clusters/p": Metric(column=False),
            },
            curves={"clusters/height": tree.merges[::-1, 2][:MOST_CLUSTERS]},
            tables={
                "clusters": {"id": data.row_names(np.arange(len(data))), "cluster": of_all_rows},
                "cluster_profiles": table,
            },
            figures=figures,
            findings=[*findings, *_sample_notes(tree, comparison)],
            heads={"clusters": head},
            columns={"cluster": of_all_rows},
            methods=f"The rows were sorted into {count} clusters by Ward's method on their scores.",
        )

    def _counts(self, tree: Tree) -> list[int]:
        """Those to choose from."""
        rows = len(tree.leaf_of_row)
        most = min(tree.distinct, rows - 1)
        if most < 2:
            raise Skip("the rows have the same scores")
        if self.count is None:
            return list(range(2, min(most, MOST_TRIED, rows // 2) + 1))
        if self.count > most:
            raise UserError(
                f"clusters.count={self.count} is too many for {rows:,} rows with "
                f"{tree.distinct:,} different scores. Give at most {most}."
            )
        return [self.count]


def _scores(model: Model, data: Dataset) -> Array:
    blocks = data.rows.stored(data.rows.step(dense=not model.keeps_sparse))
    return np.concatenate([model.project(model.prepare(x)) for x in blocks], dtype=float)


def _typical(data: Dataset, scores: Array, rows: Array) -> Array:
    """The names of the three of these rows that are nearest to their mean."""
    own = scores[rows]
    distances = np.linalg.norm(own - own.mean(axis=0), axis=1)
    return data.row_names(rows[np.argsort(distances, kind="stable")[:3]])


def _verdict(counts: Sequence[int], widths: Array, comparison: Comparison, best: int) -> str:
    count, p, chance = counts[best], comparison.p[best], comparison.by_chance[best]
    evidence = (
        f"silhouette {widths[best]:.2f}, where chance gives {chance:.2f}; "
        f"p {'≤' if p <= 1 / (DRAWS + 1) else '='} {p:.2f}"
    )
    if p > LEVEL:
        where = f" at a count of {count}" if len(counts) == 1 else ""
        return (
            f"There are no clusters to speak of{where} ({evidence}). "
            f"The {count} below only divide the rows for convenience."
        )
    if comparison.found[best] - chance >= CLEAR_GAIN * (1 - chance):
        verdict = f"The rows form {count} clear clusters ({evidence})."
    else:
        verdict = (
            f"The rows form {count} weak clusters ({evidence}). They may overlap, or be parts "
            "of one cloud that is skewed or flat."
        )
    if len(counts) == 1:
        return verdict
    second = next(i for i in np.argsort(-widths) if i != best)
    rival = f"{counts[second]} clusters have a silhouette of {widths[second]:.2f}"
    if widths[best] - widths[second] >= CLEAR_LEAD:
        return f"{verdict} That count stands out: at the next best, {rival}."
    return f"{verdict} The count is a close call: {rival} (clusters.count={counts[second]})."


def _sample_notes(tree: Tree, comparison: Comparison) -> list[str]:
    rows = len(tree.leaf_of_row)
    notes = []
    if not tree.is_of_rows:
        notes.append(f"The tree joins {len(tree.leaves):,} k-means groups of the {rows:,} rows.")
    if rows > MOST_ROWS:
        notes.append(f"The silhouette is of a seeded sample of {MOST_ROWS:,} rows.")
    if rows > comparison.rows:
        notes.append(f"The test against chance used a seeded sample of {comparison.rows} rows.")
    return [" ".join(notes)] if notes else []


def _silhouette_plot(
    counts: Sequence[int], widths: Array, comparison: Comparison, chosen: int
) -> Plot:
    series = [
        Series("These rows", counts, widths),
        Series("By chance", counts, comparison.by_chance, "dashes"),
    ]
    return Plot(
        "Silhouette by count of clusters",
        "Count of clusters",
        "Mean silhouette",
        series,
        "A silhouette of 1 means clusters that lie far apart; even one cloud gets more than 0.",
        marks={"chosen": chosen},
        from_zero=True,
    )
