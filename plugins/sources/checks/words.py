"""A table of answers in words, of which a PCA of the numbers would miss the most."""

from collections.abc import Sequence

from pcalab.api import UserError, as_text, listing

from ..decisions import NO_GUESSING, format_option
from ..formats.table import Table

MOST_LEVELS = 12


def refuse_mostly_words(table: Table, features: Sequence[int], words: Sequence[int]) -> None:
    """Only columns of a few repeated words count: names, dates and remarks are no answers."""
    fewest = max(len(features), 2) + 1
    if len(words) < fewest:
        return
    most = min(MOST_LEVELS, len(table.survey.values) / 2)
    answers = [i for i in words if 1 < len(set(as_text(table.survey.text(i)))) <= most]
    if len(answers) >= fewest:
        numbers = [table.names[i] for i in features]
        alone = format_option("columns", numbers) if len(numbers) <= 8 else NO_GUESSING
        raise UserError(
            f"Most columns hold words ({listing((table.names[i] for i in answers), 5)}). To use "
            f"them too, add data.categorical=all. For the numbers alone, add {alone}."
        )
