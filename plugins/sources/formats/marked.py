"""Columns whose every cell is a number in one disguise: 50.9%, $5,090.00, or True and False."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import listing

from . import cells
from .cells import Notation, Parsed
from .grid import stray_text
from .table import Piece, Reader, Table

FLAG = "True/False"


def with_marked_numbers(table: Table) -> Table:
    """The table with such columns as numbers. Flags are features only if the user names them."""
    survey = table.survey
    forms, values, words = {}, survey.values.copy(), survey.words.copy()
    for i in np.flatnonzero(words.any(axis=0) & ~survey.numbers.any(axis=0)).tolist():
        column = survey.text(i)
        first = cells.in_ascii(column[int(words[:, i].argmax()) :][:1])[0].as_py()
        signs = [sign for sign in cells.SIGNS if sign in first]
        if signs or first.lower() in ("true", "false"):
            form = signs[0] if signs else FLAG
            found = _parse(column, form, table.notation)
            if not found.words.any():
                forms[i], values[:, i], words[:, i] = form, found.values, False
    if not forms:
        return table
    reading = _Unmarking(forms, table.names, table.notation)
    signed = [f"{table.names[i]} ({form})" for i, form in forms.items() if form != FLAG]
    flags = {i: "True/False; data.columns takes them as 1/0" for i in forms if forms[i] == FLAG}
    split = table.split
    return replace(
        table,
        survey=replace(survey, values=values, words=words, number_like=survey.number_like & words),
        whole=partial(reading.read, table.whole),
        split=split and (lambda: [partial(reading.read, reader) for reader in split()]),
        dtype=np.float64 if signed else table.dtype,
        optional={**table.optional, **flags},
        notes=[*table.notes, f"read as numbers, without their sign: {listing(signed)}"]
        if signed
        else table.notes,
    )


def parse_alone(column: Any, notation: Notation) -> Parsed:
    """One column of numbers, with one sign on all of them or with none."""
    plain = cells.parse(column, notation)
    if plain.words.any():
        first = cells.in_ascii(column[int(plain.words.argmax()) :][:1])[0].as_py()
        for sign in [sign for sign in cells.SIGNS if sign in first]:
            if not (found := _parse(column, sign, notation)).words.any():
                return found
    return plain


def _parse(column: Any, form: str, notation: Notation) -> Parsed:
    missing = cells.as_mask(cells.is_missing(column, notation))
    text = cells.in_ascii(column)
    if form == FLAG:
        found = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"]))
        values = found.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return Parsed(values, np.isnan(values) & ~missing)
    signed = cells.as_mask(pc.match_substring_regex(text, rf"^[(+-]?[{form}]|[{form}]\)?$"))
    bare = pc.replace_substring_regex(text, rf"\s*[{form}]\s*", "", max_replacements=1)
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")  # an accountant's minus
    values, words = cells.parse(bare, notation)
    return Parsed(np.where(missing, np.nan, values), (words | ~signed) & ~missing)


@dataclass(frozen=True)
class _Unmarking:
    forms: Mapping[int, str]
    names: Sequence[str]
    notation: Notation

    def read(
        self, reader: Reader, numeric: Sequence[int], text: Sequence[int], step: int
    ) -> Iterator[Piece]:
        """Marked columns are read as text, and then take their places among the numbers."""
        is_marked = np.isin(numeric, list(self.forms))
        marked = [i for i in numeric if i in self.forms]
        if not marked:
            yield from reader(numeric, text, step)
            return
        plain = [i for i in numeric if i not in self.forms]
        for block, columns in reader(plain, [*text, *marked], step):
            matrix = np.empty((len(block), len(numeric)))
            matrix[:, ~is_marked] = block
            for at, column in zip(
                np.flatnonzero(is_marked).tolist(), columns[len(text) :], strict=True
            ):
                matrix[:, at], words = _parse(column, self.forms[numeric[at]], self.notation)
                if words.any():
                    value = column[int(words.argmax())].as_py()
                    raise stray_text("In a later row", self.names[numeric[at]], value)
            yield matrix, columns[: len(text)]
