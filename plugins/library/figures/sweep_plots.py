"""Plot a sweep's main metrics against the keys that it varied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from statistics import median_low
from typing import Any

import numpy as np

from pcalab.api import Message, Metric, Plot, Series, join_messages
from pcalab.api.outputs import (
    Record,
    Section,
    alike,
    comparison,
    runs_of,
    spread,
    to_plain,
    translate,
    winners,
)

from .palette import COLOURS, LONGEST_LABEL

MOST_K_LABELS = 24  # More labels would crowd the plot, and the table of runs has them all.
MOST_ERROR_BARS = 40  # on one convergence curve
Line = tuple[list[Any], list[float]]  # the x and y values

CONVERGENCE_TITLES = {
    "passes": Message("sweep_plots.convergence_by_passes", "Convergence by passes"),
    "seconds": Message("sweep_plots.convergence_by_seconds", "Convergence by seconds"),
}
COST_TITLES = {
    "passes": Message("sweep_plots.passes", "passes over the data"),
    "seconds": Message("sweep_plots.time", "time (s)"),
}
RESIDUAL = Message("sweep_plots.residual", "residual")
SEED_RANGE = Message("sweep_plots.seed_range", "Means over the seeds; the bars span them.")
SEED_SPREAD = Message("sweep_plots.seed_spread", "Means over the seeds, ± one standard deviation.")
ZERO_HIDDEN = Message("sweep_plots.zero_hidden", "A value of zero has no place on this axis.")


@dataclass(frozen=True)
class Curve(Series):
    look: int | None = None  # picks the marker and the colour in `palette.look_of`


class _Looks(dict[str, int]):
    """Numbers the labels, so that each label keeps its colour and marker in all the plots."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, len(self))


@dataclass(frozen=True)
class _Sweep:
    """The facts that all the plots of a sweep share."""

    declared: Mapping[str, Metric]
    x_key: str
    winning_params: Sequence[Mapping[str, Any]]
    looks: _Looks


class _Lines:
    """Groups the runs that have a metric into a line for each combination of the other keys."""

    def __init__(self, records: Sequence[Record], name: str, sweep: _Sweep):
        self.name = name
        self.metric = sweep.declared.get(name, Metric())
        self.scale = 100 if self.metric.unit == "share" else 1
        self.x_key = sweep.x_key
        self.is_ordered = self.x_key == "k" or _is_numeric(records, self.x_key)
        other_keys = [key for key in comparison.varied_keys(records) if key != self.x_key]
        measured = [record for record in records if name in record.metrics]
        self.runs: dict[str, list[Record]] = {}  # by the label of their line
        for record in sorted(measured, key=self._x_of) if self.is_ordered else measured:
            self.runs.setdefault(_label(record, other_keys), []).append(record)
        self.params = {label: _params(runs[0], other_keys) for label, runs in self.runs.items()}

    def merged(self, name: str) -> list[tuple[list[str], Line]]:
        """Return the lines of this metric or of a baseline, each with its labels.

        Lines that would hide each other are merged into one line that has all their labels.
        """
        merged: list[tuple[list[str], Line]] = []
        for label, runs in self.runs.items():
            measured = [run for run in runs if name in run.metrics]
            x = [self._x_of(run) for run in measured]
            y = [self.scale * run.metrics[name] for run in measured]
            for labels, (other_x, other_y) in merged:
                if x == other_x and all(map(comparison.is_tie, y, other_y)):
                    labels.append(label)
                    break
            else:
                merged.append(([label], (x, y)))
        return [(sorted(labels), line) for labels, line in merged]

    def can_connect(self, x: Sequence[Any]) -> bool:
        return self.is_ordered and len(set(x)) > 1

    def _x_of(self, record: Record) -> Any:
        if self.x_key == "k":
            return comparison.k_of(record, self.name)
        value = record.params.get(self.x_key)
        return value if self.is_ordered else comparison.as_override(value)


def curves(records: Sequence[Record]) -> Section:
    """Return a section with a sweep's plots, as plain data in the language of its runs."""
    settings = comparison.settings([record for record in records if not record.failed])
    winning_params = [tied[0].params for tied in winners(records)]
    sweep = _Sweep(comparison.declarations(settings), _x_key(settings), winning_params, _Looks())
    by_data = _by_data(settings)
    plotted_sets = {None: settings} if _is_data_key(sweep.x_key) else by_data
    plots = [
        _metric_plot(runs, name, sweep, data_name)
        for name in _plotted_metrics(settings, sweep.declared)
        for data_name, runs in plotted_sets.items()
        if any(name in run.metrics for run in runs)
    ]
    if comparison.compares_solvers(settings):
        convergence = [
            plot
            for data_name, runs in by_data.items()
            for plot in _convergence_plots(runs, data_name, sweep.looks)
        ]
        is_judged = bool(comparison.judged_metrics(settings))
        plots = [*plots, *convergence] if is_judged else [*convergence, *plots]
    language = settings[0].language if settings else "en"
    figures = [_number_long_names(figure, language) for figure in to_plain(plots, language)]
    return Section("metrics", [], figures)


def _plotted_metrics(records: Sequence[Record], declared: Mapping[str, Metric]) -> list[str]:
    """Return the metrics that get their own plot, starting with those that pick the winner."""
    names = comparison.main_metrics(records)
    baselines = {name for name in names if declared.get(name, Metric()).baseline_of in names}
    x_axes = {metric.k_from for metric in declared.values()}
    judged = comparison.judged_metrics(records)
    plotted = [name for name in names if name not in baselines | x_axes]
    return sorted(plotted, key=lambda name: name not in judged)


def _is_data_key(key: str) -> bool:
    return key.partition(".")[0] == "data"


def _is_numeric(records: Sequence[Record], key: str) -> bool:
    return all(type(run.params.get(key)) in (int, float) for run in records)


def _x_key(records: Sequence[Record]) -> str:
    """Choose the key of the x axis. Prefer k, then a number, then any key but the data's."""
    keys = comparison.varied_keys(records) or ["k"]
    return min(keys, key=lambda key: (key != "k", not _is_numeric(records, key), _is_data_key(key)))


def _by_data(records: Sequence[Record]) -> Mapping[str | None, Sequence[Record]]:
    """Group the runs by data set. A single data set has the key None, so no title names it."""
    names = dict.fromkeys(run.data_name for run in records)
    if len(names) < 2:
        return {None: records}
    return {name: [run for run in records if run.data_name == name] for name in names}


def _for_data(plot: Plot, data_name: str | None) -> Plot:
    """Add the name of the data set to a plot's title and id."""
    if data_name is None:
        return plot
    title = Message("sweep_plots.on_data", "{title} on {data}", title=plot.title, data=data_name)
    return replace(plot, title=title, id=f"{plot.id}_on_{data_name}")


def _params(run: Record, keys: Sequence[str]) -> dict[str, str]:
    return {key: comparison.as_override(run.params[key]) for key in keys if key in run.params}


def _label(run: Record, keys: Sequence[str]) -> str:
    return " ".join(f"{key}={value}" for key, value in _params(run, keys).items())


def _metric_label(name: str, english: str) -> Message:
    """Return a label that the catalogue of the metric's evaluator can translate."""
    return Message(f"metric.{name}", "{english}", english=english)


def _metric_plot(
    records: Sequence[Record], name: str, sweep: _Sweep, data_name: str | None
) -> Plot:
    """Plot a metric with a line for each combination of the other keys, and dashed baselines."""
    lines = _Lines(records, name, sweep)
    series, notes = _metric_series(lines, sweep)
    series += _baseline_series(lines, sweep)
    y_title, unit_note = _y_title_and_note(records, name, lines.metric)
    x = [value for curve in series for value in curve.x]
    y = [value for curve in series for value in curve.y]
    log_y = lines.metric.unit not in ("share", "dB") and _spans_decades(list(filter(None, y)))
    plot = Plot(
        name,
        sweep.x_key,
        y_title,
        series,
        join_messages([*notes, unit_note, ZERO_HIDDEN if log_y and 0 in y else ""]),
        log_x=lines.is_ordered and 0 < 200 * min(x) < max(x),
        log_y=log_y,
        from_zero=lines.metric.unit == "s",
        id=name,
    )
    return _for_data(plot, data_name)


def _metric_series(lines: _Lines, sweep: _Sweep) -> tuple[list[Series], list[str]]:
    """Return the series of the metric itself, and the sentences that the caption needs for them."""

    def has_winner(labels: Sequence[str]) -> bool:
        runs = (run for label in labels for run in lines.runs[label])
        return any(run.params in sweep.winning_params for run in runs)

    series: list[Series] = []
    k_labels: list[Series] = []
    notes: list[str] = []
    # The winner's line comes last, so that it is drawn on top.
    for labels, line in sorted(lines.merged(lines.name), key=lambda item: has_winner(item[0])):
        name, note = _line_name_and_note(lines, labels)
        runs = lines.runs[labels[0]]
        look = sweep.looks[labels[0]] if labels[0] else 0
        series.append(_metric_curve(lines, runs, name, line, look))
        notes.append(note)
        if sweep.x_key == "k":
            k_labels += _requested_k_labels(runs, line)
    if any(curve.low is not None for curve in series):
        notes.append(SEED_SPREAD)
    if sum(len(labels.x) for labels in k_labels) <= MOST_K_LABELS:
        series += k_labels
    return series, notes


def _line_name_and_note(lines: _Lines, labels: Sequence[str]) -> tuple[str, str]:
    """Return a line's name in the legend, and a sentence for the caption if the line is a tie."""
    name = _join_labels(labels, lines.params)
    if len(labels) == 1:
        return name or _metric_label(lines.name, lines.metric.heading or lines.name), ""
    tie = Message("sweep_plots.tie", "a tie: {lines}", lines=name)
    if len(tie) > LONGEST_LABEL:  # `_number_long_names` puts such a name into the caption
        return tie, ""
    return tie, Message("sweep_plots.tie_note", "A tie: {lines} share one line.", lines=name)


def _metric_curve(lines: _Lines, runs: Sequence[Record], name: str, line: Line, look: int) -> Curve:
    """Return the curve of these runs, with error bars if they were repeated with other seeds."""
    x, y = line
    hover = [comparison.k_in_words(run, lines.name) for run in runs]
    curve = Curve(name, x, y, "line" if lines.can_connect(x) else "points", text=hover, look=look)
    deviations = lines.scale * np.array([spread(run, lines.name) or 0 for run in runs])
    if not deviations.any():
        return curve
    return replace(curve, low=np.subtract(y, deviations), high=np.add(y, deviations))


def _requested_k_labels(runs: Sequence[Record], line: Line) -> list[Series]:
    """Label each point whose k came from a share or a rule with that share or rule."""
    requested = [run.params.get("k") for run in runs]
    names = ["" if type(k) is int else f"k={k}" for k in requested]
    return [Series("", *line, "names", text=names)] if any(names) else []


def _baseline_series(lines: _Lines, sweep: _Sweep) -> list[Series]:
    """Return the metric's baselines. Lines that have equal baselines share a single curve."""
    baselines = [name for name, other in sweep.declared.items() if other.baseline_of == lines.name]
    series: list[Series] = []
    for number, baseline in enumerate(baselines, 1):
        metric = sweep.declared[baseline]
        title = _metric_label(baseline, metric.title or metric.heading or baseline)
        distinct = [(labels, x, y) for labels, (x, y) in lines.merged(baseline) if x]
        for labels, x, y in distinct:
            if len(distinct) == 1:  # All the lines share this baseline, so it is grey.
                name: str = title
                look = -number
            else:  # The baseline gets the colour of its line, with another marker.
                name = join_messages([title, _join_labels(labels, lines.params, brief=True)], ", ")
                look = sweep.looks[labels[0]] + number * len(COLOURS)
            style: Any = "dashes" if lines.can_connect(x) else "points"
            series.append(Curve(name, x, y, style, text=[name] * len(x), look=look))
    return series


def _join_labels(
    labels: Sequence[str], params: Mapping[str, Mapping[str, str]], brief: bool = False
) -> str:
    """Join labels such as `solver=eig` and `solver=svd` into `solver=eig,svd`.

    Args:
        labels: The labels to join. They are listed in full unless they form a complete grid.
        params: The keys and values behind every label of the plot.
        brief: Whether to leave out each key whose values include those of all the plot's lines.
    """
    keys = dict.fromkeys(key for label in labels for key in params[label])
    grid = {key: dict.fromkeys(params[label].get(key, "") for label in labels) for key in keys}
    lacks_a_key = any("" in values for values in grid.values())
    if lacks_a_key or prod(map(len, grid.values())) != len(labels):
        return "; ".join(labels)
    words = [
        f"{key}={','.join(values)}"
        for key, values in grid.items()
        if not (brief and all(line.get(key) in values for line in params.values()))
    ]
    return " ".join(words) or "; ".join(labels)


def _y_title_and_note(records: Sequence[Record], name: str, metric: Metric) -> tuple[str, str]:
    """Return the y axis's title, and a sentence for the caption if the runs are not comparable."""
    title = _metric_label(name, metric.title or metric.heading or name)
    comparable_sets = alike(records, name)
    if len(comparable_sets) == 1:
        return _with_unit(title, metric.unit), ""
    units = {runs[0].declared.get(name, Metric()).unit for runs in comparable_sets}
    if units == {"share"}:
        differ = Message("sweep_plots.totals_differ", "totals differ")
    else:
        differ = Message("sweep_plots.units_differ", "units differ")
    template = "The runs' {differ}, so a higher point need not mean more."
    note = Message("sweep_plots.not_comparable", template, differ=differ)
    unit = join_messages(["%" if metric.unit == "share" else "", differ], ", ")
    return _with_unit(title, unit), note


def _with_unit(title: str, unit: str) -> str:
    if not unit:
        return title
    if unit == "s":
        return Message("sweep_plots.in_seconds", "{title} (s)", title=title)
    symbol = "%" if unit == "share" else unit
    return Message("sweep_plots.with_unit", "{title} ({unit})", title=title, unit=symbol)


def _spans_decades(values: Sequence[float]) -> bool:
    """Return whether a logarithmic axis suits the values. A single tiny value is not enough."""
    top = max(values, default=0)
    return top > 0 and 0 < 200 * min(values) < top and 10 * median_low(values) < top


def _convergence_plots(
    records: Sequence[Record], data_name: str | None, looks: _Looks
) -> list[Plot]:
    """Plot the solvers' residuals against the passes over the data and against time."""
    keys = comparison.varied_keys(records)
    caption = SEED_RANGE if len(runs_of(records[0])) > 1 else ""
    plots = []
    for cost, title in CONVERGENCE_TITLES.items():
        series = []
        for setting in records:
            if paths := [path for run in runs_of(setting) if (path := _residual_path(run, cost))]:
                name = _label(setting, keys) or setting.solver
                series.append(_convergence_curve(name, paths, looks[name]))
        if series:
            plot = Plot(
                title,
                COST_TITLES[cost],
                RESIDUAL,
                series,
                caption,
                log_x=_spans_decades([x for curve in series for x in curve.x]),
                log_y=True,
                id=f"convergence_by_{cost}",
            )
            plots.append(_for_data(plot, data_name))
    return plots


def _residual_path(run: Record, cost: str) -> Line | None:
    """Return a solver's cost and residual at each step. A direct solver has a single point."""
    costs = run.curves.get(f"solver/convergence_{cost}")
    residuals = run.curves.get("solver/convergence")
    if costs and residuals and len(costs) == len(residuals):
        return costs, residuals
    if {f"solver/{cost}", "solver/residual"} <= run.metrics.keys():
        return [run.metrics[f"solver/{cost}"]], [run.metrics["solver/residual"]]
    return None


def _convergence_curve(name: str, paths: Sequence[Line], look: int) -> Curve:
    """Average the paths of the seeds. A path that ends early repeats its last point."""
    steps = max(len(costs) for costs, _ in paths)
    padded = [np.pad(path, [(0, 0), (0, steps - len(path[0]))], "edge") for path in paths]
    x, y = np.swapaxes(padded, 0, 1)
    y = np.maximum(y, np.finfo(float).eps)  # A logarithmic axis cannot show zero.
    curve = Curve(name, x.mean(axis=0), y.mean(axis=0), text=[name] * steps, look=look)
    if len(paths) > 1 and steps <= MOST_ERROR_BARS:
        return replace(curve, low=y.min(axis=0), high=y.max(axis=0))
    return curve


def _number_long_names(figure: dict[str, Any], language: str) -> dict[str, Any]:
    """Number and shorten each name that a legend would cut, and give it in full in the caption."""
    notes = []
    too_long = [series for series in figure["series"] if len(series["name"]) > LONGEST_LABEL]
    for number, series in enumerate(too_long, 1):
        name = series["name"]
        template = "[{number}] is {name}."
        notes.append(Message("sweep_plots.long_name", template, number=number, name=name))
        values = " ".join(word.rpartition("=")[2] for word in name.split())
        series["name"] = f"[{number}] {values}"
    caption = translate(join_messages([figure["caption"], *notes]), language)
    return figure | {"caption": str(caption)}
