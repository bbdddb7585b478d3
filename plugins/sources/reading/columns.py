"""Decide what each column of a table is, in the open, and read the table accordingly."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import (
    Array,
    Dataset,
    Part,
    Rows,
    UserError,
    listing,
    match_names,
    require,
    should_stream,
    warn,
)

from ..formats import cells
from ..formats.grid import stray_text
from ..formats.table import Reader, Table
from ..helpers.roles import Roles, locate

MOST_ANNOTATIONS = 50
_ID_NAME = re.compile(
    r"(?i:(^|[ _.-])id|^id[ _.-].+|^unnamed: ?0.*|^__index_level_\d__)$|[a-z]I[dD]$"
)
_COUNTER_NAME = re.compile(r"(?i)(index|idx|no\.?|nr\.?|#|row.?(names?|num\w*)?|sample|序号|编号)")


def read_table(table: Table, name: str, roles: Roles, side_names: Sequence[str] = ()) -> Dataset:
    """The features, with every other column as an annotation. `Roles.assign` comes next."""
    names, survey = table.names, table.survey
    named = {
        locate(f"data.{role}", [column], names)[0]
        for role, column in roles.named().items()
        if match_names([column], side_names) == [None]
    }
    dropped = set(locate("data.drop", roles.drop, names)) - named
    chosen = locate("data.columns", roles.columns, names)
    used: Any = survey.numbers.any(axis=0) | survey.words.any(axis=0)
    numeric = survey.numeric
    if len(survey.values) < table.rows:  # its numbers may come after the sample
        numeric = numeric | ~used & np.array(list(map(bool, table.header)))
    free = [i for i in range(len(names)) if i not in named and i not in dropped]
    if wordy := [names[i] for i in chosen if used[i] and not numeric[i] and i not in named]:
        raise UserError(f"data.columns names {listing(wordy)}, which holds text, not numbers.")

    identifiers = [i for i in free if numeric[i] and i not in chosen and is_identifier(table, i)]
    features = [i for i in chosen if i not in named | dropped]
    if not chosen:
        features = [i for i in free if numeric[i] and i not in identifiers]
        _warn_of_lookalikes(table, features)
    is_feature = set(features)
    words = [i for i in free if used[i] and not numeric[i]]
    spare = [i for i in free if numeric[i] and i not in is_feature and i not in identifiers]
    if not features:
        raise UserError(
            f"No column of numbers is left; the columns are {listing(n[:30] for n in names)}. If "
            "they were read wrongly, set data.separator, data.decimal or data.skip."
        )
    stream = table.split is not None and should_stream(8 * table.rows * len(features))
    text = [*named, *(identifiers + words + spare)[: 4 if stream else MOST_ANNOTATIONS]]
    rows, columns = _read(table, features, text, stream)
    for i in set(words) & set(text) if not chosen else ():
        _check_text(table, i, columns[text.index(i)])
    annotations = {names[i]: _strings(column) for i, column in zip(text, columns, strict=True)}

    ids, id_at = None, None
    if roles.id is None:
        distinct = [i for i in words if i in text and _all_differ(annotations[names[i]])]
        id_at = min(identifiers + distinct, default=None)
    if id_at in text:
        ids = annotations.pop(names[id_at])
    reasons = {
        "an identifier": identifiers,
        "text": words,
        "empty": [i for i in free if not used[i] and not numeric[i] and table.header[i]],
        "in data.drop": sorted(dropped),
        "not in data.columns": spare,
    }
    notes = list(table.notes)
    for reason, found in reasons.items():
        if left := [names[i] for i in found if i != id_at]:
            notes.append(f"left out ({reason}): {listing(left)}")
    id_name = "id" if id_at is None or not table.header[id_at] else names[id_at]
    kept = [names[i] for i in features]
    return Dataset(name, rows, kept, ids, id_name=id_name, annotations=annotations, notes=notes)


def is_identifier(table: Table, column: int) -> bool:
    """Whether a column of numbers evidently names the rows."""
    if column in table.index:
        return True
    name = table.header[column]
    leading = column < 3 and not table.survey.numeric[:column].any()
    by_name, counter = _ID_NAME.search(name), _COUNTER_NAME.fullmatch(name)
    if not (leading or by_name or counter):
        return False
    values = table.survey.values[:, column]
    values = values[~np.isnan(values)]
    differ = len(np.unique(values)) == len(values)
    if leading and not name:  # pandas and R leave the index's header cell empty
        return differ or _whole(values)
    if not _whole(values):
        return False
    if by_name or (counter and differ and (leading or np.all(np.diff(values) > 0))):
        return True
    return leading and len(values) >= 5 and values[0] in (0, 1) and set(np.diff(values)) == {1}


def _warn_of_lookalikes(table: Table, features: list[int]) -> None:
    for i in features[:3] + features[3:][-1:]:
        values = table.survey.values[:, i]
        if len(values) < 10 or not _whole(values):
            continue
        distinct = len(np.unique(values))
        counts_up = np.all(np.diff(values) > 0) or distinct == len(values) == np.ptp(values) + 1
        others = np.nanmax(np.abs(table.survey.values[:, features[1:200]]), initial=0)
        serial = (
            i == 0 and distinct > 0.8 * len(values) and np.median(values) > max(1000, 3 * others)
        )
        if counts_up or serial:
            name = table.names[i]
            warn(
                f"The column {name} looks like an id, but was used as a feature. If it is one, "
                f"set data.id={name}."
            )


def _check_text(table: Table, at: int, column: Any) -> None:
    """A column that was taken for text must not be mostly numbers after all."""
    name, column = table.names[at], column.combine_chunks()
    if len(column) > 20_000:  # every row of a long column need not be looked at
        spread = cells.parse(column[:: len(column) // 10_000], table.decimal)
        if np.isnan(spread.values).all() and not table.survey.number_like[:, at].any():
            return
    values, words = cells.parse(column, table.decimal)
    if np.count_nonzero(~np.isnan(values)) > words.sum() > 0:
        row = int(words.argmax())
        raise stray_text(f"Data row {row + 1}", name, column[row].as_py())
    like = table.survey.number_like[:, at].sum() + table.survey.numbers[:, at].sum()
    if like >= 0.3 * (table.survey.words[:, at].sum() + table.survey.numbers[:, at].sum()):
        warn(
            f"The column {name} was left out as text, though it looks numeric "
            f"({column[int(words.argmax())].as_py()!r}). To use it, keep only the number in each "
            "cell; to silence this, name it in data.drop."
        )


def _read(
    table: Table, features: list[int], text: list[int], stream: bool
) -> tuple[Rows, list[Any]]:
    """One pass: all the text, and either the numbers or the size of each part."""
    step = max(1, 2**20 // len(table.header))
    if stream and table.split:
        parts, pieces = [], []
        for reader in table.split():
            size = 0
            for empty, piece in reader([], text, step):
                size += len(empty)
                pieces.append(piece)
            parts.append(Part(partial(_numbers, reader, features), size))
        rows = Rows(parts, len(features), np.dtype(table.dtype))
    else:
        require(16 * table.rows * len(features), "Loading it", "Save it as CSV, Parquet or npy")
        # The count of rows may be an estimate. Rows to spare cost nothing until they are touched.
        matrix, size = np.empty((int(1.1 * table.rows), len(features)), table.dtype), 0
        pieces = []
        pa.default_memory_pool().release_unused()
        for block, piece in table.whole(features, text, step):
            if size + len(block) > len(matrix):
                room = int(1.2 * (size + len(block)))
                require(8 * room * len(features), "Loading it")
                matrix.resize((room, len(features)), refcheck=False)
            matrix[size : (size := size + len(block))] = block
            pieces.append(piece)
        matrix.resize((size, len(features)), refcheck=False)
        rows = Rows.of(matrix)
    return rows, [pa.chunked_array(column) for column in zip(*pieces, strict=True)]


def _numbers(reader: Reader, features: list[int], step: int) -> Iterator[Array]:
    return (block for block, _ in reader(features, [], step))


def _strings(column: Any) -> Array:
    """Trimmed text, with equal cells sharing one string."""
    encoded = cells.trimmed(column).combine_chunks().dictionary_encode()
    return encoded.dictionary.to_numpy(zero_copy_only=False)[encoded.indices.to_numpy()]


def _all_differ(values: Array) -> bool:
    return len(set(values)) == len(values)


def _whole(values: Array) -> bool:
    return bool(np.all(values == np.round(values)))
