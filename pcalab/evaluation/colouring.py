"""The columns by which drawn rows can be coloured."""

import math
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from ..base.names import apart
from ..data.blocks import Array
from ..data.dataset import Dataset
from ..data.inputs import as_text
from .figures import classes_of

MOST_COLUMNS = 60
FEW_NUMBERS = 8  # a column of no more different whole numbers is one of classes
_NUMBER = re.compile(r"nan|[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def columns_of(data: Dataset, roles: Mapping[str, str]) -> dict[str, dict[str, list[Any]]]:
    """The label or the target first, and then every column that is no plain feature."""
    found = {}
    if data.labels is not None:
        found[data.label_name] = _classes(data.labels, "no label")
    if data.targets is not None:
        found.setdefault(data.target_name, _numbers(data.targets))
    others = {**data.supplementary, **data.annotations, **_categories(data)}
    for role, name in roles.items():
        if (values := getattr(data, role)) is not None:
            found.setdefault(name, _classes(values, "none"))
    present = ((name, x) for name, x in others.items() if name not in found)
    return found | {name: _column(x) for name, x in islice(present, MOST_COLUMNS)}


def with_found(columns: Mapping[str, Any], found: Mapping[str, Array]) -> dict[str, Any]:
    """The data's columns, and then those that evaluators found, under names of their own."""
    joined = dict(columns)
    for name, values in found.items():
        is_scale = values.dtype.kind == "f"
        column = _numbers(values) if is_scale else _classes(as_text(values), "none")
        joined[apart(name, joined)] = column
    return joined


def _column(values: Array) -> dict[str, list[Any]]:
    numbers = values
    if values.dtype.hasobject:
        cells = ["nan" if cell in ("", "NA", "?") else cell.replace(",", ".") for cell in values]
        if not all(map(_NUMBER.fullmatch, set(cells))):
            return _classes(values, "none")
        numbers = np.array(cells, float)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) <= FEW_NUMBERS and not np.any(distinct % 1):
        return _classes(as_text(values), "none")
    return _numbers(numbers)


def _numbers(values: Array) -> dict[str, list[Any]]:
    return {"numbers": [x if math.isfinite(x) else None for x in values.tolist()]}


def _classes(values: Array, empty: str) -> dict[str, list[Any]]:
    levels, codes = classes_of(values)
    return {"levels": [level[:80] or empty for level in levels], "codes": codes.tolist()}


def _categories(data: Dataset) -> dict[str, Array]:
    found = {}
    for at, (name, levels) in enumerate(data.levels.items(), data.rows.width - len(data.levels)):
        found[name] = np.array([*levels, ""], object)[data.rows.load()[:, at].astype(int)]
    return found
