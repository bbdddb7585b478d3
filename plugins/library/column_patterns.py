"""Ranges such as `q3:q9` and patterns such as `A17_*`, wherever columns are named."""

import re
from collections.abc import Container, Sequence
from fnmatch import fnmatchcase

from pcalab.api import match_names


def spelled_out(
    wanted: Sequence[str], names: Sequence[str], passed_over: Container[str] = ()
) -> tuple[str, ...]:
    """The names that `wanted` stands for. An exact name wins, and what fits none stays as it is.

    Ranges and patterns do not take the names that are `passed_over`.
    """
    if not any(set(word) & set(":*?") for word in wanted):
        return tuple(wanted)
    found = []
    for word, at in zip(wanted, match_names(wanted, names), strict=True):
        fitting = [] if at is not None else _range(word, names) or _pattern(word, names)
        found += [name for name in fitting if name not in passed_over] or [word]
    return tuple(dict.fromkeys(found))


def _range(word: str, names: Sequence[str]) -> Sequence[str]:
    """Both ends count, and may have a colon in their own names."""
    for colon in re.finditer(":", word):
        first, last = match_names([word[: colon.start()], word[colon.end() :]], names)
        if first is not None and last is not None:
            return names[min(first, last) : max(first, last) + 1]
    return []


def _pattern(word: str, names: Sequence[str]) -> list[str]:
    """Case is ignored only if nothing fits otherwise. Brackets are no wildcards."""
    word = word.replace("[", "[[]")
    exact = [name for name in names if fnmatchcase(name, word)]
    return exact or [name for name in names if fnmatchcase(name.casefold(), word.casefold())]
