"""Rows and features along the components: what a run keeps so that any two can be drawn later."""

import base64
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..data.blocks import Array
from ..registry.translations import translate
from .figures import to_plain


@dataclass(frozen=True, eq=False)
class Points:
    """The rows that are drawn. Each table has a row for each of them."""

    names: list[str]
    scores: Array
    total: int  # of rows, of which these may be a sample
    note: str
    # By a column's name: its `levels` and a code for each row, or its `numbers`
    columns: dict[str, dict[str, list[Any]]]
    colour: str  # the column that colours them at first, if any
    marks: dict[str, list[int]]  # the positions of flagged, supplementary, test and validation rows
    typical: list[bool]  # a training row that was drawn by chance, and so may shape an ellipse
    features: list[str]  # those that can colour the rows too
    values: Array  # from 0 to 1; in their original units they are lows + spans × values
    lows: list[float]
    spans: list[float]
    # What places a row: all its centred, preprocessed `cells`, or if those are too many, the
    # largest `terms` of each of its first scores. `drivers` has their places in `driver_names`,
    # from 1, and negative where the row is below the mean.
    cells: Array | None = None
    terms: Array | None = None
    drivers: Array | None = None
    driver_names: list[str] | None = None
    undrawn: list[str] | None = None  # the other rows' names, unless they are too many
    stated: list[str] | None = None  # those names that say it all, and are neither high nor low


@dataclass(frozen=True, eq=False)
class Weights:
    """The features' weights, with a column for each component."""

    names: list[str]
    values: Array
    total: int  # of features, which may be more than are kept here
    axis: str = ""  # of ordered features: its title, and where they stand on it
    positions: list[float] | None = None
    are_correlations: bool = False  # as a curved method has no weights


@dataclass(frozen=True, eq=False)
class Circle:
    """Correlations with each component. Those of supplementary columns come last."""

    names: list[str]
    values: Array
    active: int
    note: str


@dataclass(frozen=True, eq=False)
class Space:
    titles: list[str]  # of the components that are stored here, which may go past k
    spreads: list[float]  # their standard deviations
    k: int
    linear: bool  # a score is the sum of the cells times the weights
    points: Points | None
    weights: Weights | None
    circle: Circle | None
    prefix: str = "PC"  # of the scores' names
    supervised: bool = False  # the axes were fitted to the training rows' outcomes
    has_levels: bool = False  # some weights are those of categories, which no arrow can stand for

    def words(self) -> list[Any]:
        """Whatever holds a name that a figure may show."""
        points = self.points
        of_points = [points.names, points.columns, points.features] if points else []
        of_features = [part.names for part in (self.weights, self.circle) if part]
        return [self.titles, *of_points, *of_features]

    def translated(self, language: str) -> "Space":
        """Return this space with its notes and its axis title in another language."""
        points = self.points
        weights = self.weights
        circle = self.circle
        return replace(
            self,
            points=points and _translated_points(points, language),
            weights=weights and replace(weights, axis=translate(weights.axis, language)),
            circle=circle and replace(circle, note=translate(circle.note, language)),
        )

    def plain(self) -> dict[str, Any]:
        return _plain(self)

    @classmethod
    def read(cls, plain: dict[str, Any]) -> "Space":
        kinds: dict[str, Any] = {"points": Points, "weights": Weights, "circle": Circle}
        parts = {
            name: plain[name] and kind(**{key: _unpacked(x) for key, x in plain[name].items()})
            for name, kind in kinds.items()
        }
        known = {key.name: plain[key.name] for key in fields(cls) if key.name in plain}
        return cls(**known | parts)


def _translated_points(points: Points, language: str) -> Points:
    def each(texts: list[str] | None) -> Any:
        return texts and [translate(text, language) for text in texts]

    columns = {
        name: {**column, "levels": each(column["levels"])} if "levels" in column else column
        for name, column in points.columns.items()
    }
    return replace(
        points,
        note=translate(points.note, language),
        columns=columns,
        driver_names=each(points.driver_names),
        stated=each(points.stated),
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Space | Points | Weights | Circle):
        return {name: _plain(part) for name, part in vars(value).items()}
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return _packed(value)
    return to_plain(value) if isinstance(value, np.ndarray) else value


def _packed(table: Array) -> dict[str, Any]:
    """Encode a table as float32 in base64: 100 times faster than decimals, and half their size."""
    largest = np.abs(table).max(initial=0, where=np.isfinite(table))
    scale = 2.0 ** int(np.frexp(largest)[1])  # a power of two, so that whole numbers stay whole
    cells = (table / scale).astype("<f4")
    return {
        "shape": table.shape,
        "scale": scale,
        "float32": base64.b64encode(cells.tobytes()).decode(),
    }


def _unpacked(value: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(value.get("float32"), str)):
        return value
    cells = np.frombuffer(base64.b64decode(value["float32"]), "<f4")
    return value["scale"] * cells.astype(float).reshape(value["shape"])
