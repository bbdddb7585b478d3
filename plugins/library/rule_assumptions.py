"""How a rule says that the data does not meet its assumptions, and how `choose_k` hears it."""

import warnings
from typing import Any

from pcalab.api import Context, Dataset, Rule, Spectrum, warn

_WORDS = "does not apply:"


def warn_unsuited(rule: str, why: str) -> None:
    warn(f"{rule} {_WORDS} {why}")


def choose_and_listen(context: Context, rule: Any) -> tuple[int, bool]:
    """The rule's k, and whether it suits the data. Its warnings go on to the user."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        k = context.choose(rule)
    for one in heard:
        warnings.warn(one.message, stacklevel=2)
    return k, not any(str(one.message).startswith(f"{rule.name} {_WORDS}") for one in heard)


def choose_quietly(rule: Rule, spectrum: Spectrum) -> int | None:
    """For a rule that nobody asked for: None if it needs more eigenvalues, or has any doubt."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        k = rule.choose(spectrum)
    return None if heard else k


class NumericRule(Rule):
    """A rule that is made for columns of numbers."""

    def warn_of_data(self, data: Dataset) -> None:
        if data.levels:
            warn("The rules for k take each level for a feature, and may keep too many. Try elbow.")
