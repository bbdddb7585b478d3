"""A sweep's report: the main metrics against what varied."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..evaluation.figures import Plot, Series, to_plain
from ..evaluation.metrics import Metric
from ..results import comparison
from ..results.answer import answer
from ..results.comparison import as_override
from ..results.record import Record, Section
from .page import render


def sweep_page(records: Sequence[Record]) -> str:
    done = comparison.aligned([record for record in records if not record.failed])
    declared, metrics = comparison.declarations(done), comparison.main_metrics(done)
    beside = [name for name in metrics if declared.get(name, Metric()).baseline_of in metrics]
    figures = [_plot(done, name, declared) for name in metrics if name not in beside]
    notes = [warning for record in done for warning in record.warnings]
    failures = [f"Failed: {record.error}" for record in records if record.failed]
    return render(
        heading="Sweep over " + (", ".join(comparison.varied_keys(records)) or "one setting"),
        subheading=f"{len(done):,} of {len(records):,} runs finished. {records[0].sweep or ''}",
        findings=[("Answer", answer(records))],
        warnings=list(dict.fromkeys(failures + notes))[:20],
        sections=[Section("metrics", [], to_plain(figures))],
        table=comparison.as_text(comparison.table(records), records),
    )


def _plot(records: Sequence[Record], name: str, declared: Mapping[str, Metric]) -> Plot:
    """One line for each combination of the other keys, with the metric's baselines dashed."""
    keys, metric = comparison.varied_keys(records), declared.get(name, Metric())
    numeric = [key for key in keys if all(type(r.params.get(key)) in (int, float) for r in records)]
    across = "k" if "k" in keys else next(iter(numeric or keys), "k")
    ordered = across == "k" or across in numeric
    scale = 100 if metric.unit == "share" else 1

    def position(record: Record) -> Any:
        value = record.k if across == "k" else record.params.get(across)
        return value if ordered else as_override(value)

    def points(runs: Sequence[Record], of: str) -> tuple[tuple[Any, ...], tuple[float, ...]]:
        runs = [run for run in runs if of in run.metrics]
        return tuple(map(position, runs)), tuple(scale * run.metrics[of] for run in runs)

    lines: dict[str, list[Record]] = {}
    for record in sorted(records, key=position) if ordered else records:
        if name in record.metrics:
            others = [
                f"{key}={as_override(record.params.get(key))}" for key in keys if key != across
            ]
            lines.setdefault(" ".join(others), []).append(record)

    series = []
    for label, runs in lines.items():
        style: Any = "line" if ordered and len(runs) > 1 else "points"
        series.append(Series(label or metric.heading or name, *points(runs, name), style))
    for baseline in [other for other in declared if declared[other].baseline_of == name]:
        # Lines that differ only in what the baseline ignores have the same one.
        distinct = {points(runs, baseline): label for label, runs in reversed(lines.items())}
        for (x, y), label in reversed(distinct.items()):
            heading = declared[baseline].title or declared[baseline].heading or baseline
            heading = f"{heading}, {label}" if len(distinct) > 1 else heading
            series.append(Series(heading, x, y, "dashes" if len(x) > 1 else "points"))

    xs, ys = ([value for one in series for value in getattr(one, axis)] for axis in "xy")
    units = {record.declared.get(name, metric).unit for record in records if name in record.metrics}
    unit = "units differ" if len(units) > 1 else "%" if metric.unit == "share" else metric.unit
    title = metric.title or metric.heading or name
    return Plot(
        name,
        across,
        f"{title} ({unit})" if unit else title,
        series,
        log_x=ordered and 0 < 200 * min(xs) < max(xs),
        log_y=0 < 200 * min([y for y in ys if y] or [0]) < max(ys),
    )
