"""Turn plain figures into Plotly's JSON. Plotly reads markup in text, so all text is escaped."""

import html
from itertools import cycle, product
from typing import Any

import numpy as np

Json = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart; symbols multiply them.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
SYMBOLS = [
    "circle",
    "diamond",
    "square",
    "cross",
    "x",
    "circle-open",
    "diamond-open",
    "square-open",
]
INK = "#333333"


def text(value: Any, most: int = 60) -> str:
    shown = str(value) if len(str(value)) <= most else f"{str(value)[: most - 1]}…"
    return html.escape(shown, quote=False).replace("%{", "%&#123;")


def to_plotly(figure: Json) -> Json:
    data, layout = _heatmap(figure) if figure["kind"] == "heatmap" else _plot(figure)
    frame = {
        "margin": {"t": 30, "r": 20, "b": 50, "l": 60},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "hovermode": "closest",
    }
    return {"data": data, "layout": frame | layout}


def _axis(title: str, values: list[Any], log: bool = False) -> Json:
    axis: Json = {"title": {"text": text(title)}, "automargin": True, "gridcolor": "#eeeeee"}
    axis |= {"zerolinecolor": "#cccccc", "exponentformat": "e"}
    if any(isinstance(value, str) for value in values):
        return axis | {"type": "category"}
    if not log and all(type(value) is int for value in values) and 0 < np.ptp(values or [0]) < 8:
        axis["dtick"] = 1
    return axis | {"type": "log" if log else "linear"}


def _values(values: list[Any]) -> list[Any]:
    return [text(value) if isinstance(value, str) else value for value in values]


def _plot(figure: Json) -> tuple[list[Json], Json]:
    series = figure["series"]
    drawn = [one for one in series if one["style"] != "arrows"]
    count = sum(len(one["x"]) for one in drawn)
    looks = cycle(product(SYMBOLS, COLOURS))
    traces = [_trace(one, *next(looks), count) for one in drawn]
    xs, ys = ([value for one in drawn for value in one[axis]] for axis in "xy")
    x, y = (
        _axis(figure["x_title"], xs, figure["log_x"]),
        _axis(figure["y_title"], ys, figure["log_y"]),
    )
    legend: Json = {"itemsizing": "constant", "font": {"size": 11 if len(traces) < 16 else 10}}
    if len(traces) < 5 or len(traces) > 16:  # under the plot, where many entries can wrap
        legend |= {"orientation": "h", "yref": "container", "yanchor": "bottom", "y": 0}
    layout: Json = {
        "showlegend": len(traces) > 1,
        "legend": legend,
        "height": 520 if len(traces) > 16 else 420,
    }
    if figure["z_title"]:
        scene: Json = {
            "xaxis": x,
            "yaxis": y,
            "zaxis": _axis(figure["z_title"], []),
            "aspectmode": "cube",
        }
        scene["camera"] = {"eye": {"x": 1.6, "y": 1.6, "z": 0.9}, "center": {"z": -0.15}}
        for axis in ("xaxis", "yaxis", "zaxis"):
            del scene[axis]["automargin"]
        return traces, layout | {"scene": scene, "margin": {"t": 0, "r": 0, "b": 0, "l": 0}}

    if figure["equal"]:
        y["scaleanchor"] = "x"
    notes, shapes = [], []
    for one in [one for one in series if one["style"] == "arrows"]:
        notes += _arrows(one)
        for trace in traces:
            trace["marker"] = trace.get("marker", {}) | {"color": "#aaaaaa", "opacity": 0.5}
        reach = {axis: [1.25 * value for value in one[axis]] for axis in "xy"}  # room for the names
        traces.append(
            {**reach, "mode": "markers", "opacity": 0, "hoverinfo": "skip", "showlegend": False}
        )
    for name, at in figure["marks"].items():
        line = {"color": INK, "width": 1, "dash": "dot"}
        shapes.append(
            {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        )
        label = {"text": text(name), "textangle": -90, "showarrow": False, "bgcolor": "white"}
        place = {"x": float(np.log10(at)) if figure["log_x"] else at, "yref": "paper", "y": 1}
        notes.append(label | place | {"xanchor": "left", "yanchor": "top"})
    return traces, layout | {"xaxis": x, "yaxis": y, "annotations": notes, "shapes": shapes}


def _trace(series: Json, symbol: str, colour: str, count: int) -> Json:
    style = series["style"]
    trace: Json = {
        "name": text(series["name"], 40),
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
    size: float = 8 if count < 300 else 5
    if series["z"] is not None:
        trace |= {"type": "scatter3d", "z": series["z"]}
        size = (size // 2 + 1) / (2 if symbol == "x" else 1)
    trace["marker"] = {"color": colour, "symbol": symbol, "size": size, "opacity": 0.85}
    if style == "points":
        return trace | {"mode": "markers"}
    trace["line"] = {"color": colour, "dash": "dash" if style == "dashes" else "solid"}
    return trace | {
        "mode": "lines+markers" if style == "line" and 2 < len(series["x"]) < 40 else "lines"
    }


def _arrows(series: Json) -> list[Json]:
    """Arrows from the origin, named at their tips. Names that would collide are moved apart."""
    notes: list[Json] = []
    reach = max(map(abs, [*series["x"], *series["y"]]), default=1)
    placed: list[tuple[float, float]] = []
    names = series["text"] or [""] * len(series["x"])
    for x, y, name in sorted(
        zip(series["x"], series["y"], names, strict=True), key=lambda a: abs(a[1])
    ):
        tail = {"ax": 0, "ay": 0, "axref": "x", "ayref": "y"}
        notes.append(
            {
                "x": x,
                "y": y,
                **tail,
                "text": "",
                "arrowhead": 2,
                "arrowwidth": 1.3,
                "arrowcolor": COLOURS[5],
            }
        )
        while any(abs(x - a) < 0.5 * reach and abs(y - b) < 0.09 * reach for a, b in placed):
            y += 0.03 * reach * (1 if y >= 0 else -1)
        placed.append((x, y))
        side = "left" if x >= 0 else "right"
        notes.append(
            {
                "x": x,
                "y": y,
                "text": text(name, 20),
                "showarrow": False,
                "xanchor": side,
                "font": {"size": 11},
            }
        )
    return notes


def _heatmap(figure: Json) -> tuple[list[Json], Json]:
    rows, columns, values = figure["rows"], figure["columns"], figure["values"]
    hover = [[f"{text(row, 200)}, {text(column)}" for column in columns] for row in rows]
    trace = {"type": "heatmap", "z": values, "zmid": 0, "hovertext": hover, "hoverinfo": "text+z"}
    trace |= {
        "colorscale": [[0, "#2166AC"], [0.5, "#F7F7F7"], [1, "#B35806"]],
        "xgap": 1,
        "ygap": 1,
    }
    trace["colorbar"] = {"thickness": 12, "outlinewidth": 0}
    if len(rows) <= 16 and len(columns) <= 8:
        trace["texttemplate"] = (
            "%{z:.2f}" if np.nanmax(np.abs(np.array(values, float))) <= 1.001 else "%{z:.3g}"
        )

    def ticks(names: list[str]) -> Json:
        shown = {
            "tickvals": list(range(len(names))),
            "ticktext": [text(name, 28) for name in names],
        }
        return shown | {"automargin": True, "showgrid": False, "zeroline": False, "ticks": ""}

    axes = {
        "xaxis": ticks(columns) | {"side": "top"},
        "yaxis": ticks(rows) | {"autorange": "reversed"},
    }
    return [trace], axes | {"height": max(420, 80 + 15 * len(rows))}
