"""A sweep's main metrics against what varied."""

from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import Any

from ..evaluation.figures import Plot, Series, to_plain
from ..evaluation.metrics import Metric
from ..results import comparison
from ..results.comparison import as_override
from ..results.likeness import alike, what_differs
from ..results.record import Record, Section
from .gallery import worded

MOST_ASKED = 24  # more would crowd the plot, and the table has them all
Line = tuple[list[Any], list[float]]


def curves(records: Sequence[Record]) -> Section:
    done = comparison.aligned([record for record in records if not record.failed])
    declared, metrics = comparison.declarations(done), comparison.main_metrics(done)
    beside = [name for name in metrics if declared.get(name, Metric()).baseline_of in metrics]
    beside += [metric.k_from for metric in declared.values()]  # it is that metric's axis
    judged = comparison.judged_metrics(done)
    shown = sorted((name for name in metrics if name not in beside), key=lambda x: x not in judged)
    figures = to_plain([_plot(done, name, declared) for name in shown])
    return Section("metrics", [], [worded(figure, done[0]) for figure in figures])


def _plot(records: Sequence[Record], name: str, declared: Mapping[str, Metric]) -> Plot:
    """One line for each combination of the other keys, with the metric's baselines dashed."""
    keys, metric = comparison.varied_keys(records), declared.get(name, Metric())
    numeric = [key for key in keys if all(type(r.params.get(key)) in (int, float) for r in records)]
    across = "k" if "k" in keys else next(iter(numeric or keys), "k")
    ordered = across == "k" or across in numeric
    scale = 100 if metric.unit == "share" else 1

    def position(record: Record) -> Any:
        value = comparison.k_of(record, name) if across == "k" else record.params.get(across)
        return value if ordered else as_override(value)

    def line(runs: Sequence[Record], of: str) -> Line:
        runs = [run for run in runs if of in run.metrics]
        return list(map(position, runs)), [scale * run.metrics[of] for run in runs]

    groups: dict[str, list[Record]] = {}
    for record in sorted(records, key=position) if ordered else records:
        if name in record.metrics:
            others = [
                f"{key}={as_override(record.params.get(key))}" for key in keys if key != across
            ]
            groups.setdefault(" ".join(others), []).append(record)

    series, asked, notes = [], [], []
    for labels, (x, y) in _merged({label: line(runs, name) for label, runs in groups.items()}):
        label = _joined(labels) or metric.heading or name
        if labels[1:]:
            notes.append(f"A tie: {label} share one line.")
        style: Any = "line" if ordered and len(set(x)) > 1 else "points"
        text = [comparison.k_in_words(run, name) for run in groups[labels[0]]]
        series.append(Series(f"a tie: {label}" if labels[1:] else label, x, y, style, text=text))
        asked += _asked_k(series[-1], groups[labels[0]]) if across == "k" else []
    if sum(len(one.x) for one in asked) <= MOST_ASKED:
        series += asked
    for baseline in [other for other in declared if declared[other].baseline_of == name]:
        # Lines that differ only in what the baseline ignores have the same one.
        distinct = _merged({label: line(runs, baseline) for label, runs in groups.items()})
        for labels, (x, y) in distinct:
            heading = declared[baseline].title or declared[baseline].heading or baseline
            heading = f"{heading}, {_joined(labels)}" if distinct[1:] else heading
            series.append(Series(heading, x, y, "dashes" if len(set(x)) > 1 else "points"))

    xs, ys = ([value for one in series for value in getattr(one, axis)] for axis in "xy")
    unit = "%" if metric.unit == "share" else metric.unit
    if (sets := alike(records, name))[1:]:
        differ = f"{what_differs(sets, name)} differ"
        unit = f"%, {differ}" if metric.unit == "share" else differ
        notes.append(f"The runs' {differ}, so a higher point need not mean more.")
    title = metric.title or metric.heading or name
    log_y = metric.unit not in ("share", "dB") and _spans_decades([y for y in ys if y])
    if log_y and 0 in ys:
        notes.append("A value of zero has no place on this axis.")
    return Plot(
        name,
        across,
        f"{title} ({unit})" if unit else title,
        series,
        " ".join(notes),
        log_x=ordered and 0 < 200 * min(xs) < max(xs),
        log_y=log_y,
        from_zero=metric.unit == "s",
    )


def _merged(lines: Mapping[str, Line]) -> list[tuple[list[str], Line]]:
    """Lines that would hide each other become one, with all their labels."""
    found: list[tuple[list[str], Line]] = []
    for label, (x, y) in lines.items():
        for labels, (other_x, other_y) in found:
            if x == other_x and all(map(comparison.is_tie, y, other_y)):
                labels.append(label)
                break
        else:
            found.append(([label], (x, y)))
    return [(sorted(labels), line) for labels, line in found]


def _joined(labels: Sequence[str]) -> str:
    """`solver=eig` and `solver=svd` as `solver=eig,svd`."""
    starts, _, ends = zip(*(label.rpartition("=") for label in labels), strict=True)
    return (
        f"{starts[0]}={','.join(ends)}"
        if labels[1:] and len(set(starts)) == 1
        else "; ".join(labels)
    )


def _asked_k(line: Series, runs: Sequence[Record]) -> list[Series]:
    """Each share or rule, beside the count that it gave."""
    asked = [run.params.get("k") for run in runs]
    names = ["" if type(k) is int else f"k={k}" for k in asked]
    return [Series("", line.x, line.y, "names", text=names)] if any(names) else []


def _spans_decades(values: Sequence[float]) -> bool:
    """One value at the level of rounding is no reason for a logarithmic axis."""
    top = max(values, default=0)
    return top > 0 and 0 < 200 * min(values) < top and 10 * median_low(values) < top
