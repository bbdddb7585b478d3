"""A run's or a sweep's figures by name: check what is asked of one, and draw it."""

import json
import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pcalab.api import UserError, listing, plural, warn
from pcalab.api.outputs import Record, Section, Space, all_printable

from ...library.figures import gallery
from ...library.figures.gallery import titled
from . import plots, views
from .canvas import Sheet, sheet_for
from .labels import draw_arrows, write_names

_KINDS = {
    "plot": plots.plot,
    "heatmap": plots.heatmap,
    "ranking": plots.ranking,
    "pictures": plots.pictures,
}
_VIEWS: dict[str, Any] = {"biplot": views.biplot, "circle": views.circle}
_OPTIONS = {
    "scores": ("axes", "color", "names", "ellipses"),
    "biplot": ("axes", "color", "names", "ellipses"),
    "scores_3d": ("axes", "color"),
    "circle": ("axes",),
    "loadings": ("axes",),
}
LARGEST = 40  # inches
NAMES_IN_A_COLUMN = 25  # a plot with more takes the width of two


class FigureSet:
    """The figures of some sections, by id. `record` gives their scores and their language."""

    def __init__(self, sections: Iterable[Section], record: Record):
        self.entries = gallery.by_id(sections)
        self._language = record.language
        self._space = record.space and titled(record.space, record.language)

    @property
    def ids(self) -> list[str]:
        return list(self.entries)

    def find(self, wanted: str) -> str:
        return gallery.find(self.entries, wanted)

    def previews(self) -> list[tuple[str, bytes]]:
        """Titles and PNGs: the variance, the scores, and the loadings or the components' images."""
        wanted = ("scree_plot", "scores", "loadings", "the_mean_and_the_components")
        names = [name for name in wanted if name in self.entries]
        return [(self.entries[x].figure["title"], self.draw(x)._repr_png_()) for x in names]

    def options(self, name: str) -> Sequence[str]:
        if self.entries[name].figure["kind"] == "landmarks":
            return ("axes",)
        ours = self._space and self.entries[name].section == gallery.OVERVIEW
        return _OPTIONS.get(name, ()) if ours else ()

    def draw(
        self, wanted: str, size: Sequence[float] | None = None, ax: Any = None, **asked: Any
    ) -> Any:
        """`asked` holds the fields of `Choices`, with the axes counted from 1."""
        name = self.find(wanted)
        asked = {key: x for key, x in asked.items() if x is not None and x is not False}
        self._check(name, asked, size)
        figure, space = self.entries[name].figure, self._space
        if ax is not None and size is not None:
            raise UserError("Give ax or size, not both: your own figure has its size.")
        if ax is not None and figure["kind"] == "pictures":
            raise UserError(f"The figure {name} is a grid of images. Draw it without ax.")
        if space and self.options(name):
            asked["axes"] = _axes(name, asked.get("axes"), space)
            if name == "loadings":
                figure = gallery.loadings(space, self._language, asked["axes"])[0]
        figure = all_printable(figure)
        space = space and _printable_space(space)
        text = json.dumps([figure, space and space.words()], ensure_ascii=False)
        with sheet_for(text, ax) as sheet:
            if size is not None:
                sheet.set_figwidth(size[0])
            if figure["kind"] == "view":
                names = _VIEWS.get(name, views.scores)(sheet, space, views.Choices(**asked))
            elif space and figure["kind"] == "landmarks":
                names = views.landmarks(sheet, space, views.Choices(**asked), figure["sets"])
            else:
                names = _KINDS[figure["kind"]](sheet, figure)
            if size is not None:
                _set_height(sheet, size[1])
            elif ax is None and figure["kind"] == "plot" and len(names) > NAMES_IN_A_COLUMN:
                sheet.set_size_inches(2 * sheet.get_size_inches())
            if names:
                draw_arrows(sheet.axes[0], names)
                write_names(sheet.axes[0], names)
        return sheet if ax is None else ax.get_figure(root=True)

    def _check(self, name: str, asked: Iterable[str], size: Sequence[float] | None) -> None:
        pair = (given := np.asarray(size)).shape == (2,) and given.dtype.kind in "iuf"
        if size is not None and not (pair and all(1 <= x <= LARGEST for x in size)):
            raise UserError(
                f"The size is a width and a height of 1 to {LARGEST} inches, as in 7,5."
            )
        for key in asked:
            if key not in self.options(name):
                others = [other for other in self.entries if key in self.options(other)]
                fix = f"These do: {listing(others)}."
                if not others:
                    fix = "A run's scores do; a run of an older pcalab needs `pcalab rerun` first."
                raise UserError(f"The figure {name} does not take {key}. {fix}")


def _printable_space(space: Space) -> Space:
    """The names that a colour is looked up by stay as they are, until they are written."""

    def cleaned(part: Any, *names: str) -> Any:
        return part and replace(part, **{x: all_printable(getattr(part, x)) for x in names})

    return replace(
        space,
        titles=all_printable(space.titles),
        points=cleaned(space.points, "names", "columns"),
        weights=cleaned(space.weights, "names"),
        circle=cleaned(space.circle, "names"),
    )


def _set_height(sheet: Sheet, height: float) -> None:
    least = sum(1 + x.get_window_extent().height / sheet.dpi for x in sheet.legends)
    if height < least:
        warn(f"The legend leaves no room in {height:g} inches, so the figure is {least:.1f} high.")
    sheet.set_figheight(max(height, least))


def _axes(name: str, asked: Any, space: Space) -> list[int]:
    """The components counted from 0, if the run has them. Empty for the default loadings."""
    count = {"loadings": 0, "scores_3d": 3}.get(name, 2)
    if asked is None:
        return list(range(min(count, len(space.titles))))
    try:
        axes = [operator.index(j) - 1 for j in (asked if isinstance(asked, Iterable) else [asked])]
    except TypeError:
        axes = []
    if name == "scores" and len(axes) == 1:  # as strips
        count = 1
    if not axes or len(set(axes)) != (count or len(axes)) or len(set(axes)) < len(axes):
        example = "1,2,3" if count == 3 else "2,3"
        raise UserError(
            f"The axes of {name} are {count or 'some'} different numbers, as in {example}."
        )
    kept = len(space.titles)
    if space.weights and name in ("loadings", "biplot"):
        kept = space.weights.values.shape[1]
    most = max(space.k, len(space.titles))
    if min(axes) < 0 or max(axes) >= most:
        raise UserError(
            f"This run has {plural(most, 'component')} to draw, counted from 1. Choose among "
            "those, or run again with a larger k."
        )
    if max(axes) >= kept:
        span = f"{space.prefix}1 to {space.prefix}{kept}"
        raise UserError(f"To stay small, this run keeps only {span} for this figure.")
    return axes
