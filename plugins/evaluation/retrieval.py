"""How many of each row's true neighbours do its scores still find? This sizes a vector index."""

from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Distance,
    Evaluation,
    Metric,
    Plot,
    Series,
    Skip,
    dense,
    nearest,
    progress,
    random_stream,
    seeded_choice,
    spread_counts,
    warn,
)

BYTES = 4  # a float32, as vector indexes store them
MOST_PAIRS = 25_000_000  # of a query and a row


@dataclass(frozen=True)
class Retrieval:
    """Recall of the true nearest neighbours and precision by label, beside a random projection."""

    name = "retrieval"
    neighbours: Count = 10
    distance: Distance = "euclidean"
    max_rows: Count = 100_000

    def evaluate(self, context: Context) -> Evaluation:
        context = context.sample(self.max_rows)
        data, model = context.data, context.model
        (n, d), labels = data.rows.shape, data.labels
        if n <= self.neighbours + 1:
            raise Skip(f"it needs more rows than retrieval.neighbours={self.neighbours}")
        if self.distance != "euclidean" and context.matrix.center:
            warn(f"Centring changes which rows are nearest by {self.distance}. Try center=false.")
        x = dense(model.prepare(data.rows.load()))
        queries = seeded_choice(n, max(200, MOST_PAIRS // n), context.seed)
        truth = context.shared("truth", lambda: self._neighbours(x, queries))
        # A row as near as the last true neighbour is as good as that one: pixels and counts tie.
        reach = self._distance(x[queries], x[truth[:, -1]])
        reach += 1e-9 * np.abs(reach)

        def precision(found: Array) -> float:
            if labels is None or not (known := labels[queries] != "").any():
                return np.nan
            return float(np.mean((labels[found] == labels[queries, np.newaxis])[known]))

        def measure(vectors: Array) -> tuple[float, float]:
            found = self._neighbours(vectors, queries)
            hits = [self._distance(x[queries], x[column]) <= reach for column in found.T]
            return float(np.mean(hits)), precision(found)

        counts = spread_counts(model.k, 6)
        scores = model.project(x)
        if model.whiten != "none":  # ZCA's rotation back changes no distance
            scores = replace(model, whiten="pca").whitened(scores)
        random = (
            x
            @ np.linalg.qr(random_stream(context.seed, self.name).standard_normal((d, model.k)))[0]
        )
        found = np.array(
            [
                [measure(v[:, :k]) for v in (scores, random)]
                for k in progress(list(counts), "Searching")
            ]
        )
        table = {
            "k": counts,
            "bytes": BYTES * counts,
            "recall": found[:, 0, 0],
            "recall_random": found[:, 1, 0],
        }
        text = (
            f"At {BYTES * model.k:,} bytes a row in place of {BYTES * d:,}, the scores find "
            f"{found[-1, 0, 0]:.1%} of the {self.neighbours} nearest neighbours ({self.distance}); "
            f"a random projection finds {found[-1, 1, 0]:.1%}."
        )
        findings, figures = [text], [_plot("Recall", table["bytes"], found[:, :, 0])]
        if not np.isnan(raw := precision(truth)):
            table |= {"precision": found[:, 0, 1], "precision_random": found[:, 1, 1]}
            table["precision_raw"] = np.full(len(counts), raw)
            ours = f"{found[-1, 0, 1]:.1%}"
            findings.append(f"{ours} of them share the row's label; with all features, {raw:.1%}.")
            figures.append(_plot("Precision by label", table["bytes"], found[:, :, 1], raw))
        if len(queries) < n:
            findings.append(f"A seeded sample of {len(queries):,} rows served as queries.")
        findings += context.sample_note()
        metrics = {f"retrieval/{name}": values[-1] for name, values in table.items() if name != "k"}
        declared = dict.fromkeys(metrics, Metric("higher", "share", column=False))
        declared["retrieval/bytes"] = Metric("lower", "bytes", column=False)
        declared["retrieval/recall"] = Metric("higher", "share", heading="recall")
        return Evaluation(metrics, {}, {"retrieval": table}, figures, findings, declared=declared)

    def _neighbours(self, vectors: Array, queries: Array) -> Array:
        """Each query's nearest rows, other than itself."""
        found, _ = nearest(vectors[queries], [vectors], self.neighbours + 1, self.distance)
        order = np.argsort(found == queries[:, np.newaxis], axis=1, kind="stable")
        return np.take_along_axis(found, order, 1)[:, :-1]

    def _distance(self, a: Array, b: Array) -> Array:
        """Between matching rows, up to a monotone change."""
        if self.distance == "euclidean":
            return np.square(a - b).sum(axis=1)
        lengths = np.linalg.norm(b, axis=1) if self.distance == "cosine" else 1
        return -np.einsum("ij,ij->i", a, b) / np.maximum(lengths, 1e-300)


def _plot(title: str, sizes: Array, values: Array, raw: float | None = None) -> Plot:
    series = [
        Series("PCA", sizes, 100 * values[:, 0]),
        Series("random projection", sizes, 100 * values[:, 1]),
    ]
    if raw is not None:
        series.append(Series("all features", sizes[[0, -1]], [100 * raw] * 2, "dashes"))
    return Plot(title, "Bytes a row", f"{title} (%)", series)
