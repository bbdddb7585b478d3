"""Columns whose every cell is a number in one disguise: 50.9%, $5,090.00, or True and False."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import Array, Message, Notation, as_text, listing

from .cells import find_decimal
from .grid import stray_text
from .table import Piece, PieceReader, Table


def with_marked_numbers(table: Table) -> Table:
    """Read such columns as numbers. Flags are features only if the user names them."""
    survey = table.survey
    values = survey.values.copy()
    words = survey.words.copy()
    units = {}
    for i in np.flatnonzero(words.any(axis=0) & ~survey.numbers.any(axis=0)).tolist():
        column = survey.text(i)
        if unit := _unit_of_first(column, words[:, i]):
            parsed = table.notation.parse(column, unit)
            if not parsed.words.any():
                units[i] = unit
                values[:, i] = parsed.values
                words[:, i] = False
    if not units:
        return table
    unmarking = _Unmarking(units, table.names, table.notation)
    flags = [i for i, unit in units.items() if unit == Notation.FLAG]
    signed = [f"{table.names[i]} ({unit})" for i, unit in units.items() if i not in flags]
    notes = list(table.notes)
    if signed:
        template = "read as numbers, without their sign: {names}"
        notes.append(Message("sources.signs_removed", template, names=listing(signed)))
    why = Message("sources.reason_flag", "True/False; data.columns takes them as 1/0")
    split = table.split
    return replace(
        table,
        survey=replace(survey, values=values, words=words, number_like=survey.number_like & words),
        whole=partial(unmarking.read, table.whole),
        split=split and (lambda: [partial(unmarking.read, reader) for reader in split()]),
        dtype=np.float64 if signed else table.dtype,
        optional={**table.optional, **dict.fromkeys(flags, why)},
        notes=notes,
        units={**table.units, **units},
    )


def plain_numbers(text: Array, usual: Notation) -> Array:
    """One column, with its numbers as Python writes them. All of them may carry one sign."""
    column = pa.array(text, pa.string())
    notation = replace(usual, decimal=find_decimal(column[:10_000], usual=usual.decimal))
    found = notation.parse(column)
    if found.words.any() and (unit := _unit_of_first(column, found.words)) != Notation.FLAG:
        signed = notation.parse(column, unit)
        found = found if signed.words.any() else signed
    return np.where(found.words, text, as_text(found.values))


def _unit_of_first(column: Any, words: Array) -> str:
    """The unit that a column's first word carries, or ""."""
    first = Notation.in_ascii(column.slice(int(words.argmax()), 1))[0].as_py()
    if first.lower() in ("true", "false"):
        return Notation.FLAG
    return next((sign for sign in Notation.SIGNS if sign in first), "")


@dataclass(frozen=True)
class _Unmarking:
    units: Mapping[int, str]
    names: Sequence[str]
    notation: Notation

    def read(
        self, reader: PieceReader, numeric: Sequence[int], text: Sequence[int], step: int
    ) -> Iterator[Piece]:
        """Marked columns are read as text, and then take their places among the numbers."""
        is_marked = np.isin(numeric, list(self.units))
        marked = [i for i in numeric if i in self.units]
        if not marked:
            yield from reader(numeric, text, step)
            return
        plain = [i for i in numeric if i not in self.units]
        for block, columns in reader(plain, [*text, *marked], step):
            matrix = np.empty((len(block), len(numeric)))
            matrix[:, ~is_marked] = block
            for at, column in zip(
                np.flatnonzero(is_marked).tolist(), columns[len(text) :], strict=True
            ):
                matrix[:, at], words = self.notation.parse(column, self.units[numeric[at]])
                if words.any():
                    value = column[int(words.argmax())].as_py()
                    raise stray_text("In a later row", self.names[numeric[at]], value)
            yield matrix, columns[: len(text)]
