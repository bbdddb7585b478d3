"""Draw plain figures. Each function sizes the sheet, and returns the names still to be written."""

import base64
import io
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from PIL import Image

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
from .canvas import COLUMN, Sheet
from .labels import Name

Json = dict[str, Any]
MARKERS = "oDs^vP*X"
PICTURES_IN_A_ROW = 8


def dot_size(count: int) -> float:
    return 12 if count < 300 else 4


def equal_units(axes: Any) -> None:
    if min(axes.dataLim.size) > 1e-25:  # Matplotlib takes a smaller range for 1e-30
        axes.set_aspect("equal", "datalim")


def add_legend(sheet: Sheet, entries: list[tuple[Any, str]]) -> None:
    """Under the plot, in as many columns as fit. The sheet grows to hold it."""
    handles, labels = zip(
        *((x, shortened(name, LONGEST_LABEL)) for x, name in entries), strict=True
    )
    widths = np.array([22 + 4 * (len(x) + sum(not c.isascii() for c in x)) for x in labels])
    columns = len(labels)
    while (
        columns > 1 and sum(map(max, np.array_split(widths, columns))) > 70 * sheet.get_figwidth()
    ):
        columns -= 1
    sheet.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=1.6)
    sheet.set_figheight(sheet.get_figheight() + 0.1 + 0.15 * -(-len(labels) // columns))


def plot(sheet: Sheet, figure: Json) -> list[Name]:
    solid = bool(figure["z_title"])
    axes: Any = sheet.add_subplot(projection="3d" if solid else None)
    drawn = [one for one in figure["series"] if one["style"] not in ("arrows", "names")]
    count, bars = sum(len(one["x"]) for one in drawn), [x for x in drawn if x["style"] == "bars"]
    words = {axis: _words(figure["series"], axis) for axis in "xy"}
    means, entries = named_series(figure), []
    for number, one in enumerate(drawn):
        marker, colour = look_of(one, number, MARKERS)
        places = [_numbers(one[axis], words.get(axis)) for axis in ("xyz" if solid else "xy")]
        if one["style"] == "bars":
            every = _numbers([x for other in bars for x in other["x"]], words["x"])
            width = 0.8 * min(np.diff(np.unique(every)), default=1) / len(bars)
            places[0] += width * (bars.index(one) - (len(bars) - 1) / 2)
            handle = axes.bar(*places, width, color=colour)
        elif one["style"] == "points":
            size = 26 if one["name"] in means else dot_size(count)
            look = {"s": size, "color": colour, "marker": marker, "linewidths": 0, "alpha": 0.85}
            handle = axes.scatter(*places, gid="rows", **look)
        else:
            look = {"marker": marker if is_dotted(one) else "", "markersize": 2.5, "color": colour}
            look |= {"gid": "curve"}
            (handle,) = axes.plot(
                *places, linestyle="--" if one["style"] == "dashes" else "-", **look
            )
        if one["low"] is not None and not solid:
            axes.vlines(places[0], _numbers(one["low"]), _numbers(one["high"]), colour, lw=0.8)
        entries.append((handle, one["name"]))
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        whole = is_whole(value for one in drawn for value in one[name])
        _set_up(axes, axis, figure[f"{name}_title"], words[name], figure[f"log_{name}"], whole)
    if solid:
        axes.set_zlabel(figure["z_title"])
        axes.set_box_aspect(None, zoom=0.85)
    elif figure["equal"]:
        equal_units(axes)
    if figure.get("from_zero") and not (solid or figure["log_y"]):
        axes.axhline(0, color="#dddddd", linewidth=0.5, zorder=0)
    for name, at in figure["marks"].items():
        axes.axvline(at, color=INK, linewidth=0.6, linestyle=":")
        place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        look = {"rotation": 90, "ha": "right", "va": "center", "fontsize": 6}
        behind = {"pad": 0.5, "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
        axes.annotate(shortened(name, 44), (at, 0.5), (-1, 0), bbox=behind, **place, **look)
    if len(entries) > 1:
        add_legend(sheet, entries)
    return [] if solid else [name for one in figure["series"] for name in _names(one, words)]


def _names(series: Json, words: Json) -> list[Name]:
    if series["style"] not in ("arrows", "names"):
        return []
    xs, ys = (_numbers(series[axis], words[axis]) for axis in "xy")
    arrow = INK if series["style"] == "arrows" else None
    return [
        Name(x, y, str(text), arrow)
        for x, y, text in zip(xs, ys, series["text"] or cycle([""]), strict=False)
        if np.isfinite(x + y)
    ]


def _words(series: list[Json], axis: str) -> list[Any] | None:
    """An axis's categories in order, if it has text."""
    values = [value for one in series for value in one[axis]]
    return list(dict.fromkeys(values)) if any(isinstance(x, str) for x in values) else None


def _numbers(values: list[Any], words: list[Any] | None = None) -> Any:
    return np.array([words.index(x) for x in values] if words else values, float)


def _set_up(axes: Any, axis: Any, title: str, words: Any, log: bool, whole: bool) -> None:
    axis.set_label_text(shortened(title, 56))
    if words:
        _name_ticks(axis, words, slanted=axis is axes.xaxis)
        axes.set(**{f"{axis.axis_name}lim": (-0.6, len(words) - 0.4)})
    elif log:
        axes.set(**{f"{axis.axis_name}scale": "log"})
        axis.set_major_locator(LogLocator(numticks=6))
        axis.set_major_formatter("{x:g}")
        low, high = axis.get_view_interval()
        axis.set_minor_formatter("{x:g}" if high < 8 * low else NullFormatter())
    elif whole:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _name_ticks(axis: Any, names: list[Any], slanted: bool = False) -> None:
    labels, look = [shortened(name, 30) for name in names], {}
    if slanted and max(map(len, labels)) * len(labels) > 48:
        side = "left" if axis.get_ticks_position() == "top" else "right"
        look = {"rotation": 45 if len(labels) < 16 else 90, "ha": side, "rotation_mode": "anchor"}
        look |= {"va": "center"}
    axis.set_ticks(range(len(labels)), labels, **look)


def heatmap(sheet: Sheet, figure: Json) -> list[Name]:
    rows, columns, values = figure["rows"], figure["columns"], np.array(figure["values"], float)
    sheet.set_figheight(max(min(2.7, 0.5 + 0.3 * len(rows)), 0.5 + 0.125 * len(rows)))
    axes, colours = sheet.add_subplot(), LinearSegmentedColormap.from_list("signed", DIVERGING)
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, values, cmap=colours, norm=CenteredNorm(), ec="white", lw=0.4)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    _name_ticks(axes.xaxis, columns, slanted=True)
    _name_ticks(axes.yaxis, rows)
    axes.tick_params(length=0, labelsize=7 if len(columns) < 8 else 5.5)
    axes.spines[:].set_visible(False)
    if not (form := cell_format(figure["values"])):
        sheet.colorbar(mesh, aspect=30).outline.set_visible(False)
        return []
    for (i, j), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "white" if abs(value) > 0.75 * np.nanmax(np.abs(values)) else "black"
            look: Json = {"ha": "center", "va": "center", "size": 6 if len(columns) < 8 else 5}
            axes.text(j, i, format(value, f"z{form}").replace("-", "−"), color=colour, **look)
    return []


def ranking(sheet: Sheet, figure: Json) -> list[Name]:
    axes, headings = sheet.add_subplot(), []
    names: list[str] = []
    form = bar_format(figure)
    for one, colour in zip(figure["series"], cycle(COLOURS)):
        headings.append(len(names))
        bars = axes.barh(
            len(names) + 1 + np.arange(len(one["x"])), _numbers(one["x"]), color=colour
        )
        axes.bar_label(
            bars, fmt=lambda x: format(x, form).replace("-", "−"), fontsize=5, padding=1.5
        )
        names += [one["name"], *one["text"]]
    _name_ticks(axes.yaxis, names)
    axes.set(xlabel=figure["x_title"], ylim=(len(names) - 0.4, -0.5))
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.margins(x=0.2)
    axes.tick_params("y", length=0, labelsize=6)
    for i, colour in zip(headings, cycle(COLOURS)):
        axes.get_yticklabels()[i].set(color=colour, fontsize=7.5)
    axes.spines["left"].set_visible(False)
    sheet.set_figheight(0.5 + 0.115 * len(names))
    return []


def pictures(sheet: Sheet, figure: Json) -> list[Name]:
    lines = [
        ("" if start else name, [_image(x) for x in strip[start : start + PICTURES_IN_A_ROW]])
        for name, strip in figure["strips"].items()
        for start in range(0, len(strip), PICTURES_IN_A_ROW)
    ]
    across, (width, height) = max(len(line) for _, line in lines), lines[0][1][0].size
    side = COLUMN / max(across, 4) * height / width
    sheet.set_figheight(sum(side + 0.16 * bool(name) for name, _ in lines) + 0.05)
    sheet.set_layout_engine("constrained", w_pad=0.01, h_pad=0.01, wspace=0, hspace=0)
    for (name, line), row in zip(
        lines, sheet.subplots(len(lines), across, squeeze=False), strict=True
    ):
        for axes, image in zip(row, line, strict=False):
            axes.imshow(np.asarray(image), cmap="gray", vmin=0, vmax=255, interpolation="none")
        for axes in row:
            axes.set_axis_off()
        if name:
            row[0].set_title(name, loc="left", fontsize=7, pad=2)
    return []


def _image(text: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"])
