"""Warnings about what became of a table's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pcalab.api import Message, as_text, listing, warn

from ..formats.grid import stray_text
from ..formats.table import Table


def check_table(table: Table, features: list[int], text: Mapping[int, Any]) -> None:
    """For features that the user did not choose. `text` holds whole columns of words."""
    labelled_codes(table, features)
    vector_among_columns(table, features)
    for at, column in text.items():
        numbers_as_text(table, at, column)


def numbers_as_text(table: Table, at: int, column: Any) -> None:
    """A column that was taken for text must not be mostly numbers after all."""
    name, column = table.names[at], column.combine_chunks()
    if len(column) > 20_000:  # every row of a long column need not be looked at
        spread = table.notation.parse(column[:: len(column) // 10_000])
        if np.isnan(spread.values).all() and not table.survey.number_like[:, at].any():
            return
    values, words = table.notation.parse(column)
    if np.count_nonzero(~np.isnan(values)) > words.sum() > 0:
        row = int(words.argmax())
        raise stray_text(f"Data row {row + 1}", name, column[row].as_py())
    like = table.survey.number_like[:, at].sum() + table.survey.numbers[:, at].sum()
    if like >= 0.3 * (table.survey.words[:, at].sum() + table.survey.numbers[:, at].sum()):
        template = (
            "The column {name} was left out as text, though it looks numeric ({cell!r}). To use "
            "it, keep only the number in each cell, or list what means a gap in data.gaps. "
            "data.drop silences this."
        )
        cell = column[int(words.argmax())].as_py()
        warn(Message("sources.looks_numeric", template, name=name, cell=cell))


def labelled_codes(table: Table, features: list[int]) -> None:
    coded = [
        table.names[i]
        for i in features
        if i in table.value_labels
        and set(as_text(table.survey.values[:, i])) - {""} <= set(table.value_labels[i])
    ]
    if coded:
        template = (
            "Every value of {names} has a value label, and the codes were used as numbers. That "
            "suits a rating scale. For classes, use data.label or data.drop."
        )
        warn(Message("sources.labelled_codes", template, names=listing(coded, 5)))


def vector_among_columns(table: Table, features: list[int]) -> None:
    for name, vector in table.vectors.items():
        if set(vector) & set(features) and (others := sorted(set(features) - set(vector))):
            beside = listing((table.names[i] for i in others), 4)
            template = (
                "The vectors in {name} stand beside other features ({others}), so preprocess=auto "
                "standardizes each coordinate. For the vectors alone, set data.columns={name}."
            )
            warn(Message("sources.vector_among_columns", template, name=name, others=beside))
