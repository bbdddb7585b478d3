"""A sweep's report: the main metrics against what varied."""

from collections.abc import Sequence
from typing import Any

from ..evaluation.figures import Plot, Series, to_plain
from ..results import comparison
from ..results.comparison import as_override
from ..results.record import Record
from .page import render

BASELINES = {"accuracy/lda": "LDA baseline", "accuracy/raw": "all features"}


def sweep_page(records: Sequence[Record], extra: str | None = None) -> str:
    done = [record for record in records if "error" not in record]
    keys = comparison.varied_keys(records)
    metrics = [name for name in comparison.main_metrics(done, extra) if name not in BASELINES]
    figures = [_plot(done, comparison.varied_keys(done), name) for name in metrics]
    rows = comparison.table(records, extra)
    notes = [warning for record in done for warning in record["warnings"]]
    failures = [f"Failed: {record['error']}" for record in records if "error" in record]
    tag = records[0].get("sweep") or ""
    return render(
        heading="Sweep over " + (", ".join(keys) or "one setting"),
        subheading=f"{len(done):,} of {len(records):,} runs finished. {tag}",
        findings=[("Answer", comparison.answer(records))],
        warnings=list(dict.fromkeys(failures + notes))[:20],
        sections=[{"name": "metrics", "figures": to_plain(figures)}],
        table=comparison.as_text(rows, keys),
    )


def _plot(records: Sequence[Record], keys: Sequence[str], metric: str) -> Plot:
    """One line for each combination of the other keys. Baselines are dashed beside PCA."""
    numeric = [
        key for key in keys if all(type(r["params"].get(key)) in (int, float) for r in records)
    ]
    across = "k" if "k" in keys else next(iter(numeric or keys), "k")
    ordered = across == "k" or across in numeric

    def position(record: Record) -> Any:
        value = record["k"] if across == "k" else record["params"].get(across)
        return value if ordered else as_override(value)

    lines: dict[str, list[Record]] = {}
    for record in sorted(records, key=position) if ordered else records:
        if metric in record["metrics"]:
            others = [
                f"{key}={as_override(record['params'].get(key))}" for key in keys if key != across
            ]
            lines.setdefault(" ".join(others), []).append(record)

    scale = 100 if metric.startswith(comparison.SHARES) else 1
    series = []
    baselines: dict[Any, str] = {}
    for name, runs in lines.items():
        x, y = [position(run) for run in runs], [scale * run["metrics"][metric] for run in runs]
        style: Any = "line" if ordered and len(runs) > 1 else "points"
        series.append(Series(name or ("PCA" if metric == "accuracy/pca" else metric), x, y, style))
        for arm, label in (BASELINES if metric == "accuracy/pca" else {}).items():
            values = tuple(100 * run["metrics"][arm] for run in runs)
            baselines.setdefault((label, tuple(x), values), name)
    for (label, at, values), name in baselines.items():
        if sum(other[0] == label for other in baselines) > 1:
            label += f", {name}"
        series.append(Series(label, at, values, "dashes" if len(at) > 1 else "points"))

    xs, ys = ([value for one in series for value in getattr(one, axis)] for axis in "xy")
    return Plot(
        metric,
        across,
        comparison.HEADINGS.get(metric, metric) + " (%)" * (scale == 100),
        series,
        log_x=ordered and 0 < 200 * min(xs) < max(xs),
        log_y=0 < 200 * min([y for y in ys if y] or [0]) < max(ys),
    )
