"""Scores, biplot and correlation circle along any components. assets/views.js draws the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from pcalab.api import Array, UserError, match_names, unknown, warn
from pcalab.api.outputs import Points, Space, in_strips, printable

from ...library.figures.palette import COLOURS, FAINT, INK, MOST_ARROWS, MOST_NAMES, shortened
from .canvas import Sheet
from .labels import Name
from .plots import MARKERS, add_legend, dot_size, equal_units

FEW_NAMES = 20  # among more rows than can all be named
RINGED = {"flagged": "o", "supplementary": "s"}  # the shape around such rows
HOLLOW = {"test": "white", "validation": "#cccccc"}  # the face of these


@dataclass(frozen=True)
class Choices:
    axes: Sequence[int]  # counted from 0; a single one is drawn as a strip for each class
    color: str | None = None
    names: bool = False
    ellipses: bool = False


def scores(sheet: Sheet, space: Space, chosen: Choices, opacity: float = 0.85) -> list[Name]:
    points = space.points
    assert points
    solid = len(chosen.axes) == 3
    if chosen.ellipses and len(chosen.axes) == 1:
        raise UserError("Ellipses need two components, and this figure has one.")
    sheet.set_figheight(3.4 if chosen.names or solid else 2.9)
    axes = _axes(sheet, space, chosen)
    title, column = _column(points, chosen.color)
    places, codes = points.scores[:, chosen.axes], column.get("codes", [0] * len(points.names))
    if len(chosen.axes) == 1:
        places = np.column_stack([places, in_strips(np.array(codes))])
        strips = [shortened(name, 16) for name in column.get("levels", [""])]
        axes.set_yticks(-np.arange(len(strips)), strips)
        axes.set_ylim(0.5 - len(strips), 0.5)
        axes.tick_params("y", length=0)
        sheet.set_figheight(max(sheet.get_figheight(), 0.5 + 0.125 * len(strips)))
    faces = np.zeros((len(places), 4))
    for mark, face in HOLLOW.items():
        faces[points.marks.get(mark, [])] = to_rgba(face)

    def dots(rows: Array, colours: Any, marker: str = "o") -> None:
        colours, empty = np.broadcast_to(colours, (rows.sum(), 4)), faces[rows, 3:] > 0
        look = {
            "facecolors": np.where(empty, faces[rows], colours),
            "edgecolors": colours,
            "gid": "rows",
        }
        look |= {"s": dot_size(len(places)), "linewidths": 0.6 * empty[:, 0], "alpha": opacity}
        axes.scatter(*places[rows].T, marker=marker, **look)

    if "numbers" in column:
        if chosen.ellipses:
            raise UserError(
                f"Ellipses need classes, and {title} has numbers. Choose another color."
            )
        entries = _by_number(sheet, np.array(column["numbers"], float), printable(title), dots)
    else:
        entries, codes = [], np.array(codes)
        looks = cycle(product(MARKERS, COLOURS))
        for i, (name, (marker, colour)) in enumerate(
            zip(column.get("levels", [""]), looks, strict=False)
        ):
            dots(codes == i, to_rgba(colour), marker)
            entries += [(_key(marker, colour), name)] if name else []
            if chosen.ellipses and len(own := places[(codes == i) & points.typical]) > 3:
                axes.plot(*ellipse(own).T, color=colour, linewidth=0.7, gid="ellipse")
    for mark, rows in points.marks.items():
        if mark in RINGED:
            look = {"s": 42, "facecolors": "none", "edgecolors": "black", "linewidths": 0.6}
            entries.append((axes.scatter(*places[rows].T, marker=RINGED[mark], **look), mark))
        else:
            entries.append((_key("o", FAINT, HOLLOW[mark]), f"{mark} rows"))
    if entries:
        add_legend(sheet, entries)
    if chosen.names:
        axes.margins(0.09)
    named = _rows_to_name(points, points.scores[:, chosen.axes]) if chosen.names else []
    return [Name(places[row, 0], places[row, 1], points.names[row]) for row in named]


def biplot(sheet: Sheet, space: Space, chosen: Choices) -> list[Name]:
    assert space.points and space.weights
    names, axes = scores(sheet, space, chosen, 0.5), list(chosen.axes)
    equal_units(sheet.axes[0])
    tips = space.weights.values[:, axes] * np.array(space.spreads)[axes]
    lengths, reach = np.hypot(*tips.T), np.hypot(*space.points.scores[:, axes].T)
    tips *= np.quantile(reach, 0.98, method="lower") / (lengths.max() or 1)
    longest = np.argsort(-lengths)[:MOST_ARROWS]
    return [*(Name(tips[i, 0], tips[i, 1], space.weights.names[i], INK) for i in longest), *names]


def circle(sheet: Sheet, space: Space, chosen: Choices) -> list[Name]:
    own = space.circle
    assert own
    sheet.set_figheight(3.4)
    axes = _axes(sheet, space, chosen)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=FAINT, linewidth=0.6))
    axes.update_datalim([(-1.15, -1.15), (1.15, 1.15)])
    axes.set(aspect="equal", xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))
    return [
        Name(x, y, own.names[i], INK if i < own.active else COLOURS[0])
        for i, (x, y) in enumerate(own.values[:, chosen.axes])
    ]


def landmarks(sheet: Sheet, space: Space, chosen: Choices, sets: list[Any]) -> list[Name]:
    """An evaluator's named places, over the rows."""
    assert space.points
    axes, rows = _axes(sheet, space, chosen), space.points.scores[:, chosen.axes]
    axes.scatter(*rows.T, s=dot_size(len(rows)), color=FAINT, alpha=0.4, linewidths=0, gid="rows")
    entries, names = [], []
    for one, colour in zip(sets, cycle(COLOURS)):
        places = np.array(one["scores"], float)[:, chosen.axes]
        entries.append((axes.scatter(*places.T, s=20, color=colour, marker="D"), one["name"]))
        names += [Name(x, y, text) for (x, y), text in zip(places, one["names"], strict=True)]
    add_legend(sheet, entries)
    return names


def ellipse(places: Array) -> Array:
    """Where 95% of a normal group's rows would lie, by the F(2, n − 1) distribution."""
    freedom, turns = len(places) - 1, np.linspace(0, 2 * np.pi, 73)
    radius = np.sqrt(freedom * (0.05 ** (-2 / freedom) - 1))
    values, vectors = np.linalg.eigh(np.cov(places.T))
    rim = np.column_stack([np.cos(turns), np.sin(turns)]) * np.sqrt(np.maximum(values, 0))
    return places.mean(axis=0) + radius * rim @ vectors.T


def _axes(sheet: Sheet, space: Space, chosen: Choices) -> Any:
    titles = [space.titles[j] for j in chosen.axes]
    axes: Any = sheet.add_subplot(projection="3d" if titles[2:] else None)
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), titles, strict=False)))
    if titles[2:]:
        axes.set_box_aspect((1, 1, 1), zoom=0.85)
        for label in (axes.xaxis.label, axes.yaxis.label, axes.zaxis.label):
            label.set_fontsize(6)  # the edges are short, and longer titles would meet
        return axes
    for line in (axes.axvline, axes.axhline)[: len(titles)]:
        line(0, color="#dddddd", linewidth=0.5, zorder=0)
    return axes


def _column(points: Points, name: str | None) -> tuple[str, dict[str, Any]]:
    names = [*points.columns, *points.features]
    name = points.colour if name is None else name
    (at,) = match_names([name], list(dict.fromkeys(names)))
    if at is None and name in ("", "none"):
        return "", {}
    if at is None:
        error = unknown("column to colour by:", name, [*names, "none"])
        raise UserError(
            f"{error} A run keeps no dropped column, and of many features only the most "
            "prominent; it keeps any that is named in data.supplementary."
        )
    if (name := list(dict.fromkeys(names))[at]) in points.columns:
        return name, points.columns[name]
    at = points.features.index(name)
    return name, {"numbers": points.lows[at] + points.spans[at] * points.values[:, at]}


def _by_number(sheet: Sheet, numbers: Array, title: str, dots: Any) -> list[tuple[Any, str]]:
    known, scale = np.isfinite(numbers), ScalarMappable(cmap="viridis")
    if known.any():
        dots(known, scale.to_rgba(numbers[known]))
        bar = sheet.colorbar(scale, ax=sheet.axes[0], label=shortened(title, 40), aspect=30)
        bar.outline.set_visible(False)
    if known.all():
        return []
    dots(~known, to_rgba(FAINT))
    return [(_key("o", FAINT), "no value")]


def _key(marker: str, colour: str, face: str | None = None) -> Line2D:
    return Line2D([], [], ls="", marker=marker, ms=3.5, mew=0.6, color=colour, mfc=face or colour)


def _rows_to_name(points: Points, places: Array) -> list[int]:
    marked = [row for mark in RINGED for row in points.marks.get(mark, ())]
    rows = list(dict.fromkeys([*marked, *np.argsort(-np.linalg.norm(places, axis=1)).tolist()]))
    if len(rows) <= MOST_NAMES:
        return rows
    warn(f"Of {len(rows):,} rows, {FEW_NAMES} are named: any marked ones, then the outermost.")
    return rows[:FEW_NAMES]
