"""Figures as plain data. They are kept in result.json, and drawn only when a report is."""

import base64
import io
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..base.messages import Message, join_messages
from ..base.names import natural, numbered
from ..data.blocks import Array
from ..registry.translations import ENGLISH, translate

MOST_POINTS = 3000  # in one scatter plot: more are slow to draw and no easier to read
MOST_CLASSES = 60
NO_LABEL = Message("figures.no_label", "no label")


@dataclass(frozen=True)
class Series:
    name: str
    x: Any
    y: Any
    # "names" writes the text beside its places, and draws nothing else.
    # "branches" is a line that never has dots at its corners. A y of NaN breaks a line.
    style: Literal["line", "points", "bars", "arrows", "dashes", "names", "branches"] = "line"
    z: Any = None
    text: Any = None  # a name for each point, shown on hover or at an arrow's tip
    low: Any = None  # an interval around y
    high: Any = None


@dataclass(frozen=True)
class Plot:
    """Series on shared axes; 3-D if `z_title` is given."""

    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    caption: str = ""
    z_title: str = ""
    marks: Mapping[str, float] = field(default_factory=dict)  # labelled vertical lines
    log_x: bool = False
    log_y: bool = False
    equal: bool = False  # one unit has the same length on both axes
    from_zero: bool = False  # the y axis takes in zero, so that small differences look small
    id: str = ""


@dataclass(frozen=True)
class Heatmap:
    """Signed values, one row of `values` for each name in `rows`."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Any
    caption: str = ""
    id: str = ""

    @classmethod
    def of_largest(
        cls,
        title: str,
        names: Sequence[str],
        prefix: str,
        values: Array,
        caption: str = "",
        id: str = "",
    ) -> "Heatmap":
        """The first ten columns, and the 30 rows that rank highest in any of them."""
        values = values[:, :10]
        shown = prominent(values, 30)
        if len(shown) < len(names):
            ranks = _ranks(values)[shown]
            shown = shown[np.lexsort((ranks.min(axis=1), ranks.argmin(axis=1)))]
            note = Message(
                "figures.most_prominent",
                "The {shown} most prominent of {total:,} features.",
                shown=len(shown),
                total=len(names),
            )
            caption = join_messages([caption, note])
        rows, columns = [names[i] for i in shown], numbered(prefix, values.shape[1])
        return cls(title, rows, columns, values[shown], caption, id)


@dataclass(frozen=True)
class Pictures:
    """Named strips of images, each a base64 PNG from `picture`."""

    title: str
    strips: Mapping[str, Sequence[str]]
    caption: str = ""
    id: str = ""


@dataclass(frozen=True)
class Ranking:
    """Named bars that lie flat, under a heading for each series: its `text` and its `x`."""

    title: str
    x_title: str
    series: Sequence[Series]
    caption: str = ""
    id: str = ""


@dataclass(frozen=True)
class Places:
    """Named places in the space of the scores: a row of `scores` for each of `names`."""

    name: str
    names: Sequence[str]
    scores: Any  # along all the components of `context.leading`, which must be two or more


@dataclass(frozen=True)
class Landmarks:
    """Sets of places, drawn over the rows along whichever components the reader chooses."""

    title: str
    sets: Sequence[Places]
    caption: str = ""
    id: str = ""


Figure = Plot | Heatmap | Pictures | Landmarks


def picture(values: Array, shape: Sequence[int], low: float, high: float) -> str:
    """One row as an image, with `low` black and `high` white."""
    from PIL import Image

    levels = np.clip((np.nan_to_num(values) - low) / ((high - low) or 1), 0, 1)
    image = Image.fromarray(np.round(255 * levels).astype(np.uint8).reshape(shape))
    image.thumbnail((160, 160))
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=1)
    return base64.b64encode(buffer.getvalue()).decode()


def picture_strips(
    title: str, shape: Sequence[int], strips: Mapping[str, Array], id: str = ""
) -> Pictures:
    """Strips of rows as images, all on the grey scale of the first strip."""
    first = next(iter(strips.values()))
    low, high = float(np.nanmin(first)), float(np.nanmax(first))
    drawn = {name: [picture(row, shape, low, high) for row in x] for name, x in strips.items()}
    return Pictures(title, drawn, id=id)


def classes_of(labels: Array) -> tuple[list[str], Array]:
    """Return the largest classes and each row's index among them. Smaller classes are pooled."""
    counts = Counter(labels)
    names = sorted((name for name, _ in counts.most_common(MOST_CLASSES)), key=natural)
    places = {name: i for i, name in enumerate(names)}
    codes = np.array([places.get(label, len(names)) for label in labels], int)
    if len(names) < len(counts):
        names.append(Message("figures.other_classes", "other classes"))
    return names, codes


def scatter(points: Array, names: Array, labels: Array | None) -> list[Series]:
    """Points with two or three columns, as one series for each of the 60 largest classes."""
    classes: list[str] = [Message("figures.rows", "rows")] if len(points) else []
    codes = np.zeros(len(points), int)
    if labels is not None:
        classes, codes = classes_of(labels)
    return [
        Series(name or NO_LABEL, x, y, "points", z[0] if z else None, names[codes == i])
        for i, name in enumerate(classes)
        for x, y, *z in [points[codes == i].T]
    ]


def in_strips(strips: Array) -> Array:
    """Heights for points that have one axis: scattered about 0, −1, … for strips 0, 1, ….

    Against their row's number, the classes of a sorted file would seem to lie apart.
    """
    return np.random.default_rng(0).uniform(-0.3, 0.3, len(strips)) - strips


def prominent(values: Array, most: int) -> Array:
    """The positions, in order, of the rows that rank highest by size in any column."""
    if len(values) <= most:
        return np.arange(len(values))
    return np.sort(np.argsort(_ranks(values).min(axis=1), kind="stable")[:most])


def _ranks(values: Array) -> Array:
    return np.argsort(np.argsort(-np.abs(values), axis=0), axis=0)


def spread_counts(most: int, points: int) -> Array:
    """Up to `points` counts from 1 to `most` for a curve, closer together at the low end."""
    return np.unique(np.geomspace(most, 1, points).round().astype(int))


def figure_id(figure: Figure | Ranking) -> str:
    """Return the figure's id. A figure without an id is named after its title."""
    return slug(figure.id or figure.title) or "figure"


def slug(text: str) -> str:
    """Return the words of a text in lower case, joined by underscores."""
    return "_".join(re.findall(r"[^\W_]+", text.lower().replace("'", "")))


def to_plain(value: Any, language: str = ENGLISH) -> Any:
    """Convert figures to the plain data that result.json holds.

    Args:
        value: A figure, or a list of figures.
        language: The language into which the figures' messages are translated.

    Returns:
        Dicts and lists. Numbers keep nine digits, and a number that is not finite becomes None.
    """
    if isinstance(value, Message):
        return str(translate(value, language))
    if isinstance(value, Figure | Ranking | Series | Places):
        plain = {"kind": type(value).__name__.lower(), **to_plain(vars(value), language)}
        return plain if isinstance(value, Series | Places) else plain | {"id": figure_id(value)}
    if isinstance(value, Mapping):
        return {
            str(translate(key, language)): to_plain(item, language) for key, item in value.items()
        }
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iuf":
        numbers = value.tolist()  # There may be thousands, so this avoids a call for each.
        if value.dtype.kind == "f":
            return [float(f"{x:.9g}") if x - x == 0 else None for x in numbers]
        return numbers
    if isinstance(value, np.ndarray | np.generic):
        return to_plain(value.tolist(), language)
    if isinstance(value, list | tuple | range):
        return [item if type(item) is str else to_plain(item, language) for item in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return value
