"""Categorical columns as indicators: a feature `COLUMN=LEVEL` of 0 and 1 for each level."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.errors import UserError, listing, warn
from ..base.names import match_names, natural
from ..base.resources import require
from .blocks import Array, dense
from .dataset import Dataset
from .inputs import as_text
from .rows import Rows

Levels = Mapping[str, Sequence[str]]
MOST_LEVELS = 1000


def indicator_names(levels: Levels) -> list[str]:
    return [f"{column}={level}" for column, names in levels.items() for level in names]


def with_indicators(data: Dataset, levels: Levels | None = None) -> Dataset:
    """The numbers, and then the indicators of the given levels, or else of the training rows'."""
    if not data.levels:
        return data
    values, features = dense(data.rows.load()), list(data.features)
    codes = {name: values[:, features.index(name)].astype(int) for name in data.levels}
    if levels is None:
        trained = slice(None) if data.split is None else data.split == "train"
        levels = {name: _seen(name, data.levels[name], x[trained]) for name, x in codes.items()}
    numbers = [i for i, name in enumerate(features) if name not in data.levels]
    names = [*(features[i] for i in numbers), *indicator_names(levels)]
    require(24 * len(data) * len(names), f"A table of {len(names):,} numbers and levels")
    wide, start = np.zeros((len(data), len(names))), len(numbers)
    wide[:, :start] = values[:, numbers]
    for (column, known), at in zip(levels.items(), match_names(levels, list(codes)), strict=True):
        name = list(codes)[at or 0]
        places = _places(column, data.levels[name], known)[codes[name]]
        wide[np.flatnonzero(places >= 0), start + places[places >= 0]] = 1
        start += len(known)
    return replace(data, rows=Rows.of(wide, data.rows.grain), features=names, levels=levels)


def frame_with_indicators(frame: Any, levels: Levels) -> Any:
    """A pandas frame, with the indicators of those categorical columns that it has."""
    more: dict[str, Any] = {}
    found = match_names(levels, [str(name) for name in frame.columns])
    for (column, known), at in zip(levels.items(), found, strict=True):
        if at is not None:
            names, codes = np.unique(as_text(frame.iloc[:, at]), return_inverse=True)
            places = _places(column, [name.strip() for name in names], known)[codes]
            more |= {f"{column}={level}": 1.0 * (places == i) for i, level in enumerate(known)}
    return (
        frame.join(type(frame)(more, frame.index))
        if frame.index.is_unique
        else frame.assign(**more)
    )


def _places(column: str, names: Sequence[str], known: Sequence[str]) -> Array:
    exact = {level: i for i, level in enumerate(known)}
    found = [exact.get(x, at) for x, at in zip(names, match_names(names, known), strict=True)]
    if unseen := [repr(name) for name, at in zip(names, found, strict=True) if at is None]:
        warn(
            f"{column} has a level that no training row had: {listing(unseen, 5)}. Those rows "
            "count as having none of its known levels."
        )
    return np.array([-1 if at is None else at for at in found])


def _seen(column: str, names: Sequence[str], codes: Array) -> list[str]:
    counts = dict(zip(names, np.bincount(codes, minlength=len(names)), strict=True))
    seen = sorted((name for name in names if counts[name]), key=natural)
    if len(seen) > MOST_LEVELS:
        raise UserError(
            f"{column} has {len(seen):,} levels, and the limit is {MOST_LEVELS:,}. Group them, or "
            "name the column in data.id or data.drop."
        )
    if "" in seen:
        warn(f"The gaps in {column} count as a level of their own, called `{column}=`.")
    if rare := [
        name for name in seen if counts[name] < max(2, 0.02 * len(codes) / len(seen) ** 0.5)
    ]:
        warn(
            f"{column} has rare levels ({listing(rare, 5)}). A rare level weighs much, and can "
            "take a component for itself; consider joining it to another."
        )
    return seen
