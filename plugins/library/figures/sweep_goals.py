"""Draw two metrics of a sweep together: one against the other, or a cost beside its bound."""

from collections.abc import Sequence
from typing import Any

from pcalab.api import Message, Metric, Plot, Series
from pcalab.api.outputs import Bound, Ranking, Record, comparison, wording

from .sweep_axes import Curve, axis_title, label_of, scale_of, spans_decades

MEDIANS = Message("sweep_plots.medians", "Each time is the median of repeated timings.")


def matches_chart(runs: Sequence[Record], pair: Sequence[str]) -> Plot:
    """Draw a pair of bars for each run."""
    names, measure = wording.pair_names(pair, comparison.declarations(runs))
    metric = comparison.metric_of(runs[0], pair[0])
    labels = [wording.settings_in_words([run], runs).removeprefix("data=") for run in runs]
    series = [Series(names[name], labels, _values(runs, name), "bars") for name in pair]
    y_title = axis_title(measure or "", metric.unit)
    return Plot(wording.versus(*names.values()), "", y_title, series, id="comparison")


def cost_chart(
    runs: Sequence[Record], name: str, bound: Bound, x_key: str | None
) -> Plot | Ranking:
    """Draw the metric that ranks the runs together with the bound that a winner must meet.

    Args:
        runs: Runs on one data set that have both metrics.
        name: The metric that ranks the runs.
        bound: The bound.
        x_key: The numeric key along which the runs form curves. Without such a key, they are bars.
    """
    metric = comparison.metric_of(runs[0], name)
    bounded = comparison.metric_of(runs[0], bound.metric)
    title = wording.title_of(name, metric)
    x_title = axis_title(title, metric.unit)
    caption = MEDIANS if metric.readings else ""
    if x_key is None:
        return Ranking(title, x_title, _bars(runs, name, bound), caption, id="ranking")

    other_keys = [key for key in wording.telling_keys(runs) if key != x_key]
    lines: dict[str, list[Record]] = {}
    for run in sorted(runs, key=lambda run: _position(run, x_key)):
        lines.setdefault(label_of(run, other_keys), []).append(run)
    bounded_title = wording.title_of(bound.metric, bounded)
    series: list[Series] = []
    for look, (label, line) in enumerate(lines.items()):
        x, y = _values(line, name), _values(line, bound.metric)
        texts = [f"{x_key.rpartition('.')[2]}={_position(run, x_key):g}" for run in line]
        series.append(Curve(label or bounded_title, x, y, text=texts, look=look))
        series.append(Series("", x, y, "names", text=texts))
    series.append(bound_line(bound, bounded, series))
    heights = [y for curve in series for y in curve.y if y]
    return Plot(
        wording.versus(bounded_title, title),
        x_title,
        axis_title(bounded_title, bounded.unit),
        series,
        caption,
        log_y=bounded.unit not in ("share", "dB") and spans_decades(heights),
        id="trade_off",
    )


def bound_line(bound: Bound, metric: Metric, drawn: Sequence[Series]) -> Series:
    """Return a grey horizontal line at the bound, which spans the series that are drawn."""
    x: list[Any] = list(dict.fromkeys(value for series in drawn for value in series.x))
    ends = [x[0], x[-1]] if isinstance(x[0], str) else [min(x), max(x)]
    height = scale_of(metric) * bound.limit
    return Series(
        wording.bound_in_words(bound, metric), ends, [height] * 2, "dashes", tone="neutral"
    )


def _bars(runs: Sequence[Record], name: str, bound: Bound) -> list[Series]:
    """Return bars for the runs that meet the bound, with the best first, and then for the rest."""
    is_rising = comparison.metric_of(runs[0], name).better != "higher"
    ordered = sorted(runs, key=lambda run: run.metrics[name], reverse=not is_rising)
    meets = wording.bound_in_words(bound, comparison.metric_of(runs[0], bound.metric))
    misses = Message("sweep_plots.missing_bound", "misses {bound}", bound=meets)
    series = []
    for heading, is_met in ((meets, True), (misses, False)):
        if group := [run for run in ordered if bound.is_met(run.metrics) == is_met]:
            labels = [wording.settings_in_words([run], runs) for run in group]
            tone: Any = "" if is_met else "neutral"
            series.append(Series(heading, _values(group, name), (), "bars", text=labels, tone=tone))
    return series


def _position(run: Record, key: str) -> float:
    return run.k if key == "k" else run.params[key]


def _values(runs: Sequence[Record], name: str) -> list[float]:
    return [scale_of(comparison.metric_of(run, name)) * run.metrics[name] for run in runs]
