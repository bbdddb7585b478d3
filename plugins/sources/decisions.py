"""Record what the reader did without being asked, and spell the options that change it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pcalab.api import Dataset, Message, join_messages

from .roles import select_columns

NO_GUESSING = "data.guess=false"
KEEPS_IT = Message("sources.undo_keeps_it", "(data.guess=false keeps it).")
KEEPS_THEM = Message("sources.undo_keeps_them", "(data.guess=false keeps them).")
MAKES_FEATURE = Message("sources.undo_makes_feature", "(data.guess=false makes it a feature).")


def with_undo(action: Message, undo: Message) -> str:
    """Join what the reader did to the closing parenthesis that names the key which undoes it.

    A warning shows the whole decision. The methods paragraph quotes only the action.
    """
    return join_messages([action, undo])


def with_decisions(data: Dataset, *decisions: str, **options: Any) -> Dataset:
    """Record decisions in the data, with the options that make later files be read alike."""
    conventions = replace(
        data.conventions,
        decisions=tuple(dict.fromkeys([*data.conventions.decisions, *decisions])),
        options={**data.conventions.options, **options},
    )
    return replace(data, conventions=conventions)


def without_features(data: Dataset, names: Sequence[str], decision: str) -> Dataset:
    """Remove features, and record the decision so that later files lose them too."""
    unwanted = set(names)
    kept = [i for i, name in enumerate(data.features) if name not in unwanted]
    smaller = replace(
        data,
        rows=data.rows.map(partial(select_columns, columns=kept)),
        features=[data.features[i] for i in kept],
        levels={name: levels for name, levels in data.levels.items() if name not in unwanted},
        image_shape=None,
    )
    removed_earlier = data.conventions.options.get("left_out", [])
    return with_decisions(smaller, decision, left_out=[*removed_earlier, *names])


def format_option(key: str, value: str | Iterable[str]) -> str:
    """Spell `data.KEY=VALUE` for the command line, quoted so that any shell passes it whole."""
    spelled = _quoted(value) if isinstance(value, str) else f"[{','.join(map(_quoted, value))}]"
    word = f"data.{key}={spelled}"
    return word if re.fullmatch(r"[\w.=-]+", word) else f'"{word}"'


def _quoted(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z0-9_.*:+-]+", name)
    return name if is_plain else "'" + name.replace("'", "\\'") + "'"
