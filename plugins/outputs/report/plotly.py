"""Turn plain figures into Plotly's JSON. Plotly reads markup in text, so all text is escaped.

Arrows and names are left to the page's script, as their places depend on the plot's size.
"""

import html
from itertools import cycle
from typing import Any

import numpy as np

from ...library.figures.palette import (
    COLOURS,
    DIVERGING,
    INK,
    LONGEST_LABEL,
    bar_format,
    cell_format,
    is_dotted,
    is_whole,
    look_of,
    named_series,
    shortened,
)

Json = dict[str, Any]

SYMBOLS = "circle diamond square triangle-up triangle-down cross star x".split()
SYMBOLS_3D = "circle diamond square cross x circle-open diamond-open square-open".split()
FRAME = {
    "margin": {"t": 24, "r": 12, "b": 45, "l": 50},
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "hovermode": "closest",
    "height": 400,
}


def text(value: Any, most: int = 60) -> str:
    return html.escape(shortened(value, most), quote=False).replace("%{", "%&#123;")


def to_plotly(figure: Json) -> Json:
    drawn = DRAWERS[figure["kind"]](figure)
    return drawn | {"layout": FRAME | drawn["layout"]}


def _axis(title: str, values: list[Any], log: bool = False) -> Json:
    axis: Json = {"title": {"text": text(title)}, "automargin": True, "gridcolor": "#eeeeee"}
    axis |= {"zerolinecolor": "#cccccc", "exponentformat": "e"}
    if any(isinstance(value, str) for value in values):
        return axis | {"type": "category"}
    if not log and is_whole(values) and 0 < np.ptp(values or [0]) < 8:
        axis["dtick"] = 1
    return axis | {"type": "log" if log else "linear"}


def _values(values: list[Any]) -> list[Any]:
    return [text(value) if isinstance(value, str) else value for value in values]


def _plot(figure: Json) -> Json:
    series = figure["series"]
    drawn = [one for one in series if one["style"] not in ("arrows", "names")]
    count = sum(len(one["x"]) for one in drawn)
    marks = SYMBOLS_3D if figure["z_title"] else SYMBOLS
    means, size = named_series(figure), 8 if count < 300 else 5
    traces = [
        _trace(one, *look_of(one, place, marks), 12 if one["name"] in means else size)
        for place, one in enumerate(drawn)
    ]
    xs, ys = ([value for one in drawn for value in one[axis]] for axis in "xy")
    x, y = (
        _axis(figure["x_title"], xs, figure["log_x"]),
        _axis(figure["y_title"], ys, figure["log_y"]),
    )
    layout: Json = {"showlegend": len(traces) > 1}
    if figure["z_title"]:
        scene = {"xaxis": x, "yaxis": y, "zaxis": _axis(figure["z_title"], [])}
        return {"data": traces, "layout": layout | {"scene": scene}}

    if figure.get("from_zero"):
        y["rangemode"] = "tozero"
    if figure["equal"]:
        y["scaleanchor"] = "x"
    notes, shapes = [], []
    for name, at in figure["marks"].items():
        line = {"color": INK, "width": 1, "dash": "dot"}
        shapes.append(
            {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        )
        label = {"text": text(name), "textangle": -90, "showarrow": False, "font": {"size": 11}}
        place = {"x": float(np.log10(at)) if figure["log_x"] else at, "yref": "paper", "y": 0.5}
        notes.append(label | place | {"xanchor": "right", "bgcolor": "rgba(255,255,255,0.7)"})
    layout |= {"xaxis": x, "yaxis": y, "annotations": notes, "shapes": shapes}
    names = [
        {"x": a, "y": b, "text": name, "arrow": INK if one["style"] == "arrows" else None}
        for one in series
        if one["style"] in ("arrows", "names")
        for a, b, name in zip(one["x"], one["y"], one["text"] or cycle([""]), strict=False)
        if None not in (a, b)
    ]
    return {"data": traces, "layout": layout, "names": names}


def _trace(series: Json, symbol: str, colour: str, size: float) -> Json:
    style = series["style"]
    trace: Json = {
        "name": text(series["name"], LONGEST_LABEL),
        "x": _values(series["x"]),
        "y": _values(series["y"]),
    }
    trace["hoverlabel"] = {"namelength": -1}
    if series["text"] is not None:
        trace["hovertext"] = [text(name, 200) for name in series["text"]]
    if series["low"] is not None:
        y, low, high = (np.array(series[key], float) for key in ("y", "low", "high"))
        up, down = (np.nan_to_num(gap).tolist() for gap in (high - y, y - low))
        trace["error_y"] = {"array": up, "arrayminus": down, "symmetric": False, "color": colour}
    if style == "bars":
        return trace | {"type": "bar", "marker": {"color": colour}}
    if series["z"] is not None:
        trace |= {"type": "scatter3d", "z": series["z"]}
        size = (size // 2 + 1) / (2 if symbol == "x" else 1)
    trace["marker"] = {"color": colour, "symbol": symbol, "size": size, "opacity": 0.85}
    if style == "points":
        return trace | {"mode": "markers"}
    trace["line"] = {"color": colour, "dash": "dash" if style == "dashes" else "solid"}
    return trace | {"mode": "lines+markers" if is_dotted(series) else "lines"}


def _ticks(names: list[str]) -> Json:
    shown = {"tickvals": list(range(len(names))), "ticktext": names}
    return shown | {"automargin": True, "showgrid": False, "zeroline": False, "ticks": ""}


def _ranking(figure: Json) -> Json:
    traces, names, form = [], [], bar_format(figure)
    for one, colour in zip(figure["series"], cycle(COLOURS)):
        names.append(f"<b>{text(one['name'])}</b>")
        trace = {"type": "bar", "orientation": "h", "marker": {"color": colour}, "x": one["x"]}
        trace |= {"y": [len(names) + i for i in range(len(one["x"]))], "hoverinfo": "text+x"}
        trace |= {
            "texttemplate": f"%{{x:{form}}}",
            "textposition": "auto",
            "textfont": {"size": 10},
        }
        traces.append(trace | {"hovertext": [text(name, 200) for name in one["text"]]})
        names += [text(name, 24) for name in one["text"]]
    y = _ticks(names) | {"range": [len(names) - 0.5, -0.5], "tickfont": {"size": 11}}
    layout = {"xaxis": _axis(figure["x_title"], []), "yaxis": y, "barmode": "overlay"}
    return {
        "data": traces,
        "layout": layout | {"showlegend": False, "height": 80 + 17 * len(names)},
    }


def _heatmap(figure: Json) -> Json:
    rows, columns, values = figure["rows"], figure["columns"], figure["values"]
    hover = [[f"{text(row, 200)}, {text(column)}" for column in columns] for row in rows]
    trace = {"type": "heatmap", "z": values, "zmid": 0, "hovertext": hover, "hoverinfo": "text+z"}
    trace |= {"colorscale": list(zip((0, 0.5, 1), DIVERGING, strict=True)), "xgap": 1, "ygap": 1}
    trace["colorbar"] = {"thickness": 12, "outlinewidth": 0}
    if form := cell_format(values):
        trace |= {"texttemplate": f"%{{z:{form}}}", "showscale": False}
    x = _ticks([text(name, 24) for name in columns]) | {"side": "top"}
    y = _ticks([text(name, 24) for name in rows]) | {"autorange": "reversed"}
    height = max(min(400, 80 + 45 * len(rows)), 80 + 18 * len(rows))
    return {"data": [trace], "layout": {"xaxis": x, "yaxis": y, "height": height}}


DRAWERS = {"heatmap": _heatmap, "ranking": _ranking, "plot": _plot}
