"""How a check records what it did, and how it words what the user may add."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pcalab.api import Dataset

from .roles import select_columns

AS_IT_STANDS = "data.guess=false"


def decided(data: Dataset, *lines: str, **options: Any) -> Dataset:
    """The data with these decisions, and with the options that read later files alike."""
    known = data.conventions
    decisions = tuple(dict.fromkeys([*known.decisions, *lines]))
    conventions = replace(known, decisions=decisions, options={**known.options, **options})
    return replace(data, conventions=conventions)


def without_features(data: Dataset, names: Sequence[str], line: str) -> Dataset:
    unwanted = set(names)
    kept = [i for i, name in enumerate(data.features) if name not in unwanted]
    smaller = replace(
        data,
        rows=data.rows.map(partial(select_columns, columns=kept)),
        features=[data.features[i] for i in kept],
        levels={name: known for name, known in data.levels.items() if name not in unwanted},
        image_shape=None,
    )
    before = data.conventions.options.get("left_out", [])
    return decided(smaller, line, left_out=[*before, *names])


def setting(key: str, value: str | Iterable[str]) -> str:
    """A word of the command line, which every shell passes on whole."""
    spelled = _spelled(value) if isinstance(value, str) else f"[{','.join(map(_spelled, value))}]"
    word = f"data.{key}={spelled}"
    return word if re.fullmatch(r"[\w.=-]+", word) else f'"{word}"'


def _spelled(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z0-9_.*:+-]+", name)
    return name if is_plain else "'" + name.replace("'", "\\'") + "'"
