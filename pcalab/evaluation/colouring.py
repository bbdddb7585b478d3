"""The columns by which drawn rows can be coloured."""

from itertools import islice
from typing import Any

import numpy as np

from ..data.blocks import Array
from ..data.dataset import Dataset
from .figures import classes_of, to_plain

MOST_COLUMNS = 60
FEW_NUMBERS = 8  # a column of no more different whole numbers is one of classes


def columns_of(data: Dataset) -> dict[str, dict[str, list[Any]]]:
    """The label or the target first, and then every column that is no plain feature."""
    found = {}
    if data.labels is not None:
        found[data.label_name] = _classes(data.labels, "no label")
    if data.targets is not None:
        found.setdefault(data.target_name, {"numbers": to_plain(data.targets)})
    others = {**data.supplementary, **data.annotations, **_categories(data)}
    others = {"groups": data.groups, "split": data.split} | others
    present = ((name, x) for name, x in others.items() if x is not None and name not in found)
    return found | {name: _column(x) for name, x in islice(present, MOST_COLUMNS)}


def _column(values: Array) -> dict[str, list[Any]]:
    if not values.dtype.hasobject:
        return {"numbers": to_plain(values)}
    try:
        numbers = np.array(
            ["nan" if cell in ("", "NA", "?") else cell.replace(",", ".") for cell in values], float
        )
    except ValueError:
        return _classes(values, "none")
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) <= FEW_NUMBERS and not np.any(distinct % 1):
        return _classes(values, "none")
    return {"numbers": to_plain(numbers)}


def _classes(values: Array, empty: str) -> dict[str, list[Any]]:
    levels, codes = classes_of(values)
    return {"levels": [level[:80] or empty for level in levels], "codes": codes.tolist()}


def _categories(data: Dataset) -> dict[str, Array]:
    """Categorical features as they were before they became indicators."""
    found, start = {}, len(data.features) - sum(map(len, data.levels.values()))
    for name, levels in data.levels.items():
        cells = data.rows.load()[:, start : (start := start + len(levels))]
        found[name] = np.where(
            cells.any(axis=1), np.array(levels, object)[cells.argmax(axis=1)], ""
        )
    return found
