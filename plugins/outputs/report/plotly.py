"""Turn plain figures into Plotly's JSON. Plotly reads markup in text, so all text is escaped.

The page's script places the arrows and names, because their positions depend on the plot's size.
"""

import html
from itertools import cycle
from typing import Any

import numpy as np

from ...library.figures.palette import (
    ANNOTATION_STYLES,
    COLOURS,
    DIVERGING,
    INK,
    LONGEST_LABEL,
    bar_format,
    cell_format,
    has_markers,
    is_whole,
    labelled_series,
    look_of,
    shortened,
)

Json = dict[str, Any]

SYMBOLS = "circle diamond square triangle-up triangle-down cross star x".split()
SYMBOLS_3D = "circle diamond square cross x circle-open diamond-open square-open".split()
BASE_LAYOUT = {
    "margin": {"t": 24, "r": 12, "b": 45, "l": 50},
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "hovermode": "closest",
    "height": 400,
}


def to_plotly(figure: Json) -> Json:
    """Return the traces and the layout of a figure whose kind is in `CONVERTERS`."""
    converted = CONVERTERS[figure["kind"]](figure)
    return converted | {"layout": BASE_LAYOUT | converted["layout"]}


def _text(value: Any, most: int = 60) -> str:
    """Shorten a text, and escape HTML and Plotly's template fields in it."""
    return html.escape(shortened(value, most), quote=False).replace("%{", "%&#123;")


def _axis(title: str, values: list[Any], log: bool = False) -> Json:
    axis: Json = {
        "title": {"text": _text(title)},
        "automargin": True,
        "gridcolor": "#eeeeee",
        "zerolinecolor": "#cccccc",
        "exponentformat": "e",
    }
    if any(isinstance(value, str) for value in values):
        return axis | {"type": "category"}
    if not log and is_whole(values) and 0 < np.ptp(values or [0]) < 8:
        axis["dtick"] = 1
    return axis | {"type": "log" if log else "linear"}


def _values(values: list[Any]) -> list[Any]:
    return [_text(value) if isinstance(value, str) else value for value in values]


def _plot(figure: Json) -> Json:
    drawn = [series for series in figure["series"] if series["style"] not in ANNOTATION_STYLES]
    x_values = [value for series in drawn for value in series["x"]]
    y_values = [value for series in drawn for value in series["y"]]
    traces = _traces(figure, drawn, marker_size=8 if len(x_values) < 300 else 5)
    x_axis = _axis(figure["x_title"], x_values, figure["log_x"])
    if figure.get("x_dates"):
        x_axis["type"] = "date"
    y_axis = _axis(figure["y_title"], y_values, figure["log_y"])
    layout: Json = {"showlegend": len(traces) > 1}
    if figure["z_title"]:
        scene = {"xaxis": x_axis, "yaxis": y_axis, "zaxis": _axis(figure["z_title"], [])}
        return {"data": traces, "layout": layout | {"scene": scene}}

    if figure.get("from_zero"):
        y_axis["rangemode"] = "tozero"
    if figure["equal"]:
        y_axis["scaleanchor"] = "x"
    layout |= {"xaxis": x_axis, "yaxis": y_axis, **_vertical_marks(figure)}
    return {"data": traces, "layout": layout, "names": _point_labels(figure)}


def _traces(figure: Json, drawn: list[Json], marker_size: float) -> list[Json]:
    symbols = SYMBOLS_3D if figure["z_title"] else SYMBOLS
    labelled = labelled_series(figure)
    traces = []
    for index, series in enumerate(drawn):
        size = 12 if series["name"] in labelled else marker_size
        traces.append(_trace(series, *look_of(series, index, symbols), size))
    return traces


def _vertical_marks(figure: Json) -> Json:
    """Return the parts of the layout that draw a labelled vertical line for each mark."""
    labels = []
    shapes = []
    line = {"color": INK, "width": 1, "dash": "dot"}
    for name, x in figure["marks"].items():
        shapes.append(
            {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        )
        label = {"text": _text(name), "textangle": -90, "showarrow": False, "font": {"size": 11}}
        position = {"x": float(np.log10(x)) if figure["log_x"] else x, "yref": "paper", "y": 0.5}
        labels.append(label | position | {"xanchor": "right", "bgcolor": "rgba(255,255,255,0.7)"})
    return {"annotations": labels, "shapes": shapes}


def _point_labels(figure: Json) -> list[Json]:
    """List the names and arrows that assets/names.js places."""
    return [
        {"x": x, "y": y, "text": name, "arrow": INK if series["style"] == "arrows" else None}
        for series in figure["series"]
        if series["style"] in ANNOTATION_STYLES
        for x, y, name in zip(series["x"], series["y"], series["text"] or cycle([""]), strict=False)
        if None not in (x, y)
    ]


def _trace(series: Json, symbol: str, colour: str, size: float) -> Json:
    style = series["style"]
    trace: Json = {
        "name": _text(series["name"], LONGEST_LABEL),
        "x": _values(series["x"]),
        "y": _values(series["y"]),
        "hoverlabel": {"namelength": -1},
    }
    if series["text"] is not None:
        trace["hovertext"] = [_text(name, 200) for name in series["text"]]
    if series["low"] is not None:
        trace["error_y"] = _error_bars(series, colour)
    if style == "bars":
        return trace | {"type": "bar", "marker": {"color": colour}}
    if series["z"] is not None:
        trace |= {"type": "scatter3d", "z": series["z"]}
        size = (size // 2 + 1) / (2 if symbol == "x" else 1)
    trace["marker"] = {"color": colour, "symbol": symbol, "size": size, "opacity": 0.85}
    if style == "points":
        return trace | {"mode": "markers"}
    trace["line"] = {"color": colour, "dash": "dash" if style == "dashes" else "solid"}
    return trace | {"mode": "lines+markers" if has_markers(series) else "lines"}


def _error_bars(series: Json, colour: str) -> Json:
    y = np.array(series["y"], float)
    above = np.nan_to_num(np.array(series["high"], float) - y).tolist()
    below = np.nan_to_num(y - np.array(series["low"], float)).tolist()
    return {"array": above, "arrayminus": below, "symmetric": False, "color": colour}


def _named_axis(names: list[str]) -> Json:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return ticks | {"automargin": True, "showgrid": False, "zeroline": False, "ticks": ""}


def _ranking(figure: Json) -> Json:
    traces = []
    names = []
    number_format = bar_format(figure)
    for series, colour in zip(figure["series"], cycle(COLOURS)):
        names.append(f"<b>{_text(series['name'])}</b>")
        trace = {
            "type": "bar",
            "orientation": "h",
            "marker": {"color": colour},
            "x": series["x"],
            "y": [len(names) + i for i in range(len(series["x"]))],
            "hoverinfo": "text+x",
            "texttemplate": f"%{{x:{number_format}}}",
            "textposition": "auto",
            "textfont": {"size": 10},
            "hovertext": [_text(name, 200) for name in series["text"]],
        }
        traces.append(trace)
        names += [_text(name, 24) for name in series["text"]]
    layout = {
        "xaxis": _axis(figure["x_title"], []),
        "yaxis": _named_axis(names) | {"range": [len(names) - 0.5, -0.5], "tickfont": {"size": 11}},
        "barmode": "overlay",
        "showlegend": False,
        "height": 80 + 17 * len(names),
    }
    return {"data": traces, "layout": layout}


def _heatmap(figure: Json) -> Json:
    rows = figure["rows"]
    columns = figure["columns"]
    trace = {
        "type": "heatmap",
        "z": figure["values"],
        "zmid": 0,
        "hovertext": [[f"{_text(row, 200)}, {_text(name)}" for name in columns] for row in rows],
        "hoverinfo": "text+z",
        "colorscale": list(zip((0, 0.5, 1), DIVERGING, strict=True)),
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"thickness": 12, "outlinewidth": 0},
    }
    if number_format := cell_format(figure["values"]):
        trace |= {"texttemplate": f"%{{z:{number_format}}}", "showscale": False}
    layout = {
        "xaxis": _named_axis([_text(name, 24) for name in columns]) | {"side": "top"},
        "yaxis": _named_axis([_text(name, 24) for name in rows]) | {"autorange": "reversed"},
        "height": max(min(400, 80 + 45 * len(rows)), 80 + 18 * len(rows)),
    }
    return {"data": [trace], "layout": layout}


CONVERTERS = {"heatmap": _heatmap, "ranking": _ranking, "plot": _plot}
