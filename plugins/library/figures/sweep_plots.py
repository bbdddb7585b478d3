"""A sweep's main metrics against what varied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from statistics import median_low
from typing import Any

import numpy as np

from pcalab.api import Metric, Plot, Series
from pcalab.api.outputs import (
    Record,
    Section,
    alike,
    comparison,
    runs_of,
    spread,
    to_plain,
    what_differs,
    winners,
)

from .palette import COLOURS, LONGEST_LABEL

MOST_ASKED = 24  # more would crowd the plot, and the table has them all
MOST_BARS = 40  # on one curve of convergence
Line = tuple[list[Any], list[float]]


@dataclass(frozen=True)
class Curve(Series):
    look: int | None = None  # see `palette.look_of`


class Looks(dict[str, int]):
    """Each label keeps one colour and mark through all the plots."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, len(self))


def curves(records: Sequence[Record]) -> Section:
    done = comparison.settings([record for record in records if not record.failed])
    declared, metrics = comparison.declarations(done), comparison.main_metrics(done)
    beside = [name for name in metrics if declared.get(name, Metric()).baseline_of in metrics]
    beside += [metric.k_from for metric in declared.values()]  # it is that metric's axis
    judged = comparison.judged_metrics(done)
    shown = sorted((name for name in metrics if name not in beside), key=lambda x: x not in judged)
    best = [tied[0].params for tied in winners(records)]
    across, by_data, looks = _across(done), _by_data(done), Looks()
    plots = [
        _plot(runs, name, declared, across, best, where, looks)
        for name in shown
        for where, runs in ({"": done} if _is_data(across) else by_data).items()
        if any(name in run.metrics for run in runs)
    ]
    if comparison.compares_solvers(done):
        paths = [x for where, runs in by_data.items() for x in _convergence(runs, where, looks)]
        plots = [*paths, *plots] if not judged else [*plots, *paths]
    language = done[0].language if done else "en"
    return Section("metrics", [], to_plain([_told_apart(plot) for plot in plots], language))


def _is_data(key: str) -> bool:
    return key.partition(".")[0] == "data"


def _is_numeric(records: Sequence[Record], key: str) -> bool:
    return all(type(run.params.get(key)) in (int, float) for run in records)


def _across(records: Sequence[Record]) -> str:
    """The key of the x axis: k, or else a number, or else one that is not the data."""
    keys = comparison.varied_keys(records) or ["k"]
    return min(keys, key=lambda key: (key != "k", not _is_numeric(records, key), _is_data(key)))


def _by_data(records: Sequence[Record]) -> dict[str, Sequence[Record]]:
    """Each data set has its own plots and baselines. The keys end the plots' titles."""
    names = dict.fromkeys(run.data_name for run in records)
    if len(names) < 2:
        return {"": records}
    return {f" on {name}": [run for run in records if run.data_name == name] for name in names}


def _values(run: Record, keys: Sequence[str]) -> dict[str, str]:
    return {key: comparison.as_override(run.params[key]) for key in keys if key in run.params}


def _label(run: Record, keys: Sequence[str]) -> str:
    return " ".join(f"{key}={value}" for key, value in _values(run, keys).items())


def _convergence(records: Sequence[Record], where: str, looks: Looks) -> list[Plot]:
    """The residual against passes and against time. A solver without steps is one point."""
    keys, plots = comparison.varied_keys(records), []
    caption = "Means over the seeds; the bars span them." if runs_of(records[0])[1:] else ""
    for cost, title in (("passes", "passes over the data"), ("seconds", "time (s)")):
        series = []
        for setting in records:
            paths = [path for run in runs_of(setting) if (path := _progress(run, cost))]
            if not paths:
                continue
            steps = max(len(x) for x, _ in paths)  # a seed that ends early stays where it ended
            padded = [np.pad(path, [(0, 0), (0, steps - len(path[0]))], "edge") for path in paths]
            x, y = np.swapaxes(padded, 0, 1)
            y = np.maximum(y, np.finfo(float).eps)  # zero has no place on the axis
            name = _label(setting, keys) or setting.solver
            one = Curve(name, x.mean(axis=0), y.mean(axis=0), text=[name] * steps, look=looks[name])
            if paths[1:] and steps <= MOST_BARS:
                one = replace(one, low=y.min(axis=0), high=y.max(axis=0))
            series.append(one)
        if series:
            wide = _spans_decades([x for one in series for x in one.x])
            name = f"Convergence by {cost}{where}"
            plots.append(Plot(name, title, "residual", series, caption, log_x=wide, log_y=True))
    return plots


def _progress(run: Record, cost: str) -> Line | None:
    spent = run.curves.get(f"solver/convergence_{cost}")
    residuals = run.curves.get("solver/convergence")
    if spent and residuals and len(spent) == len(residuals):
        return spent, residuals
    if {f"solver/{cost}", "solver/residual"} <= run.metrics.keys():
        return [run.metrics[f"solver/{cost}"]], [run.metrics["solver/residual"]]
    return None


def _told_apart(plot: Plot) -> Plot:
    """A name that a legend would cut gets a number, and stands whole in the caption."""
    series, notes = list(plot.series), []
    long = [place for place, one in enumerate(series) if len(one.name) > LONGEST_LABEL]
    for number, place in enumerate(long, 1):
        name = series[place].name
        notes.append(f"[{number}] is {name}.")
        values = " ".join(word.rpartition("=")[2] for word in name.split())
        series[place] = replace(series[place], name=f"[{number}] {values}")
    return replace(plot, series=series, caption=" ".join([plot.caption, *notes]).strip())


def _plot(
    records: Sequence[Record],
    name: str,
    declared: Mapping[str, Metric],
    across: str,
    best: Sequence[Mapping[str, Any]],
    where: str,
    looks: Looks,
) -> Plot:
    """One line for each combination of the other keys, with the metric's baselines dashed."""
    metric = declared.get(name, Metric())
    others = [key for key in comparison.varied_keys(records) if key != across]
    ordered = across == "k" or _is_numeric(records, across)
    scale = 100 if metric.unit == "share" else 1

    def position(record: Record) -> Any:
        value = comparison.k_of(record, name) if across == "k" else record.params.get(across)
        return value if ordered else comparison.as_override(value)

    def line(runs: Sequence[Record], of: str) -> Line:
        runs = [run for run in runs if of in run.metrics]
        return list(map(position, runs)), [scale * run.metrics[of] for run in runs]

    groups: dict[str, list[Record]] = {}
    for record in sorted(records, key=position) if ordered else records:
        if name in record.metrics:
            groups.setdefault(_label(record, others), []).append(record)

    values = {label: _values(runs[0], others) for label, runs in groups.items()}

    def has_winner(labels: Sequence[str]) -> bool:
        return any(run.params in best for label in labels for run in groups[label])

    series: list[Series] = []
    asked, notes = [], []
    lines = _merged({label: line(runs, name) for label, runs in groups.items()})
    for labels, (x, y) in sorted(lines, key=lambda one: has_winner(one[0])):  # the last is on top
        label = _joined(labels, values) or metric.heading or name
        if labels[1:] and len(f"a tie: {label}") <= LONGEST_LABEL:  # else the caption has it anyway
            notes.append(f"A tie: {label} share one line.")
        style: Any = "line" if ordered and len(set(x)) > 1 else "points"
        text = [comparison.k_in_words(run, name) for run in groups[labels[0]]]
        label = f"a tie: {label}" if labels[1:] else label
        look = looks[labels[0]] if labels[0] else 0
        series.append(Curve(label, x, y, style, text=text, look=look))
        gaps = [spread(run, name) for run in groups[labels[0]]]
        if any(gaps):
            bars = scale * np.array([gap or 0 for gap in gaps])
            series[-1] = replace(series[-1], low=np.subtract(y, bars), high=np.add(y, bars))
        asked += _asked_k(series[-1], groups[labels[0]]) if across == "k" else []
    if any(one.low is not None for one in series):
        notes.append("Means over the seeds, ± one standard deviation.")
    if sum(len(one.x) for one in asked) <= MOST_ASKED:
        series += asked
    baselines = [other for other in declared if declared[other].baseline_of == name]
    for number, baseline in enumerate(baselines, 1):
        # Lines that differ only in what the baseline ignores have the same one.
        distinct = _merged({label: line(runs, baseline) for label, runs in groups.items()})
        distinct = [(labels, (x, y)) for labels, (x, y) in distinct if x]
        for labels, (x, y) in distinct:
            heading = declared[baseline].title or declared[baseline].heading or baseline
            heading = f"{heading}, {_joined(labels, values, True)}" if distinct[1:] else heading
            style = "dashes" if ordered and len(set(x)) > 1 else "points"
            # Grey if it is every line's. Else its own line's colour, with another mark.
            look = looks[labels[0]] + number * len(COLOURS) if distinct[1:] else -number
            series.append(Curve(heading, x, y, style, text=[heading] * len(x), look=look))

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
        name + where,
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


def _joined(
    labels: Sequence[str], lines: Mapping[str, Mapping[str, str]], brief: bool = False
) -> str:
    """`solver=eig` and `solver=svd` as `solver=eig,svd`. `lines` has every label's values.

    `brief` leaves out the keys that rule out no line.
    """
    keys = dict.fromkeys(key for label in labels for key in lines[label])
    values = {key: dict.fromkeys(lines[label].get(key, "") for label in labels) for key in keys}
    if any("" in own for own in values.values()) or prod(map(len, values.values())) != len(labels):
        return "; ".join(labels)
    return " ".join(
        f"{key}={','.join(own)}"
        for key, own in values.items()
        if not (brief and all(line.get(key) in own for line in lines.values()))
    ) or "; ".join(labels)


def _asked_k(line: Series, runs: Sequence[Record]) -> list[Series]:
    """Each share or rule, beside the count that it gave."""
    asked = [run.params.get("k") for run in runs]
    names = ["" if type(k) is int else f"k={k}" for k in asked]
    return [Series("", line.x, line.y, "names", text=names)] if any(names) else []


def _spans_decades(values: Sequence[float]) -> bool:
    """One value at the level of rounding is no reason for a logarithmic axis."""
    top = max(values, default=0)
    return top > 0 and 0 < 200 * min(values) < top and 10 * median_low(values) < top
