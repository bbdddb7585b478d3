"""Bytes stored against error, when the data is kept as scores plus a basis.

Each stored number takes as many bytes as an original value. For 8-bit images that means rounding
the scores and the basis to 256 levels, and the error includes that rounding.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Evaluation,
    Evaluator,
    Metric,
    Plot,
    Series,
    build,
    dense,
    fits,
    solve,
    spread_counts,
)

from ...library.method_names import only_for_pca
from ...library.shares import DECIDING_KEYS

DECLARED = {
    "ratio": Metric("higher", heading="compression"),
    "psnr": Metric("higher", "dB", heading="PSNR"),
    "bytes": Metric("lower", "bytes", column=False),
    "mse": Metric("lower", column=False),
    "top10_share": Metric("higher", "share", column=False, depends_on=DECIDING_KEYS),
    "top20_share": Metric("higher", "share", column=False, depends_on=DECIDING_KEYS),
}


@dataclass(frozen=True)
class Compression(Evaluator):
    """The compression ratio and PSNR, and how much variance the top tenth and fifth hold."""

    name = "compression"
    max_rows: Count = 20_000

    def evaluate(self, context: Context) -> Evaluation:
        only_for_pca(context, "it needs components that can be dropped one by one")
        context = context.training
        rows, model = context.data.rows, context.model
        (n, d), size = rows.shape, rows.dtype.itemsize
        original = (size + 4) * rows.entries + 4 * n if rows.sparse else size * n * d
        counts = spread_counts(model.k, 10)
        ranges = 16 * (2 * counts + 1) if size < 4 else 0  # the two ends of each rounded row
        stored = size * (counts * n + (counts + 1) * len(model.mean)) + ranges
        stored += sum(
            x.nbytes for s in model.steps for x in s.state.values() if not s.plugin.imputer
        )

        sampled = context.sample(self.max_rows)
        x = dense(sampled.data.rows.load())
        truth, scores = model.in_units(x), _rounded(model.project(model.prepare(x)).T, size).T
        components, mean = _rounded(model.components, size), _rounded(model.mean, size)
        kept = replace(model, axes=replace(model.axes, components=components, mean=mean))
        errors = np.array([np.nanmean((kept.restore(scores[:, :k]) - truth) ** 2) for k in counts])
        peak = np.nanmax(truth) - np.nanmin(truth)
        if rows.dtype == np.uint8 and not model.one_way_steps:
            peak = 255
        psnr = 10 * np.log10(peak**2 / np.maximum(errors, (1e-16 * peak) ** 2))

        ratio = original / stored
        metrics = {"ratio": ratio[-1], "bytes": stored[-1], "mse": errors[-1], "psnr": psnr[-1]}
        findings = [
            f"Scores and basis take {stored[-1]:,} bytes against {original:,}, a ratio of "
            f"{ratio[-1]:.3g}, with a PSNR of {psnr[-1]:.1f} dB."
        ]
        if shares := _top_shares(context):
            metrics |= {"top10_share": shares[0], "top20_share": shares[1]}
            findings.append(
                f"The top 10% of the components hold {shares[0]:.1%} of the variance, and the top "
                f"20% hold {shares[1]:.1%}."
            )
        table = {"k": counts, "bytes": stored, "ratio": ratio, "mse": errors, "psnr": psnr}
        line = Series("PSNR", stored, psnr, text=[f"k = {k}" for k in counts])
        plot = Plot(
            "Quality against size",
            "Bytes stored",
            "PSNR (dB)",
            [line],
            marks={"original": original},
            log_x=True,
        )
        named = {f"compression/{name}": value for name, value in metrics.items()}
        declared = {f"compression/{name}": DECLARED[name] for name in metrics}
        findings += sampled.sample_note()
        return Evaluation(named, {}, {"compression": table}, [plot], findings, declared=declared)


def _rounded(rows: Array, size: int) -> Array:
    """Each row as it comes back from `size` bytes a number."""
    if size >= 4:
        return rows.astype(f"f{min(size, 8)}").astype(float)
    low = rows.min(axis=-1, keepdims=True)
    step = np.maximum(rows.max(axis=-1, keepdims=True) - low, 1e-300) / (256**size - 1)
    return low + step * np.round((rows - low) / step)


def _top_shares(context: Context) -> list[float]:
    matrix, values = context.matrix, context.solution.values
    counts = [math.ceil(matrix.max_rank / part) for part in (10, 5)]
    if len(values) < counts[1]:
        if matrix.max_rank > 5000 or not fits(matrix.eig_bytes()):
            return []
        values = solve(build("eig"), matrix, counts[1]).values
    return [values[:count].sum() / matrix.total_variance for count in counts]
