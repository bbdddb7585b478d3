"""Names beside their points, none on another. assets/names.js does the same for the report."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, plural, warn

from ...library.figures.palette import FAINT, INK, shortened

SIZE = 6  # points, as are all lengths here
RINGS = np.repeat([2.5, 4.5, 7, 10, 14, 19, 25, 32, 42, 55, 70, 90, 115], 16)
TURNS = np.resize(np.arange(16) * np.pi / 8, len(RINGS))
WAYS = np.column_stack([np.cos(TURNS), np.sin(TURNS)])


class Name(NamedTuple):
    x: float
    y: float
    text: str
    arrow: str | None = None  # the colour of an arrow that leads to it from the origin


def draw_arrows(axes: Any, names: Sequence[Name]) -> None:
    for x, y, _, colour in names:
        if colour:
            style = {"arrowstyle": "-|>", "color": colour, "linewidth": 0.7}
            style |= {"shrinkA": 0, "shrinkB": 0, "mutation_scale": 6}
            axes.annotate("", (x, y), (0, 0), arrowprops=style).set_in_layout(False)
            axes.update_datalim([(0, 0), (1.15 * x, 1.15 * y)])
    axes.autoscale_view()


def write_names(axes: Any, names: Sequence[Name]) -> None:
    """Last of all, as the places depend on the finished layout."""
    if not (names := [name for name in names if name.text]):
        return
    sheet = axes.get_figure(root=True)
    sheet.draw_without_rendering()
    scale = 72 / sheet.dpi

    def on_paper(places: Any) -> Array:
        return scale * (axes.transData.transform(np.reshape(places, (-1, 2))) - axes.bbox.p0)

    anchors, origin = on_paper([name[:2] for name in names]), on_paper([0, 0])
    obstacles = [on_paper(x.get_offsets()) for x in axes.collections if x.get_gid() == "rows"]
    tips = anchors[[bool(name.arrow) for name in names]]
    lines = [on_paper(x.get_xydata()) for x in axes.lines if x.get_gid() == "curve"]
    for start, end in [(origin, tips), *((x[:-1], x[1:]) for x in lines if len(x) < 200)]:
        obstacles += [start + part * (end - start) for part in np.linspace(0, 1, 20)]
    texts = [
        axes.text(0, 0, shortened(name.text, 24), fontsize=SIZE, transform=None) for name in names
    ]
    halves = np.array([[scale * x.get_window_extent().width + 1.5, 1.25 * SIZE] for x in texts]) / 2
    outward = [
        np.arctan2(*(anchor - origin[0])[::-1]) if name.arrow else None
        for name, anchor in zip(names, anchors, strict=True)
    ]
    places = _place(anchors, halves, outward, np.concatenate(obstacles), scale * axes.bbox.size)
    for i, (name, measured) in enumerate(zip(names, texts, strict=True)):
        measured.remove()
        if i in places:
            offset, ring = places[i]
            leader = {"arrowstyle": "-", "color": FAINT, "lw": 0.4, "shrinkA": 0, "shrinkB": 1.5}
            axes.annotate(
                measured.get_text(),
                name[:2],
                offset,
                textcoords="offset points",
                fontsize=SIZE,
                color=name.arrow or INK,
                ha="center",
                va="center",
                bbox={"pad": 0.3, "facecolor": "none", "edgecolor": "none"},
                arrowprops=leader if ring > 5 else None,
            ).set_in_layout(False)
    if left := len(names) - len(places):
        warn(f"There is no room for {plural(left, 'name')}. Give a larger size, such as 7,5.")


def _place(
    anchors: Array, halves: Array, outward: Sequence[float | None], obstacles: Array, room: Array
) -> dict[int, tuple[Array, float]]:
    """The offset and distance of each name's cheapest free box. Crowded names choose first."""
    crowds = (np.linalg.norm(anchors[:, np.newaxis] - anchors, axis=2) < 25).sum(axis=1)
    found: dict[int, tuple[Array, float]] = {}
    for i in np.argsort(-crowds, kind="stable").tolist():
        offsets = RINGS[:, np.newaxis] * WAYS + halves[i] * np.clip(1.5 * WAYS, -1, 1)
        centres = anchors[i] + offsets
        free = np.all((centres >= halves[i]) & (centres <= room - halves[i]), axis=1)
        for j, (offset, _) in found.items():
            free &= np.any(np.abs(centres - anchors[j] - offset) >= halves[i] + halves[j], axis=1)
        others = obstacles[np.linalg.norm(obstacles - anchors[i], axis=1) > 0.2]
        covered = np.all(np.abs(centres[:, np.newaxis] - others) < halves[i] + [2.5, 1.5], axis=2)
        cost = RINGS + 12 * np.minimum(4, covered.sum(axis=1))
        if (turn := outward[i]) is not None:
            cost = cost + 6 * (1 - np.cos(TURNS - turn))
        if free.any():
            best = np.where(free, cost, np.inf).argmin()
            found[i] = offsets[best], RINGS[best]
    return found
