"""Decide what each column of a table is, in the open, and read the table accordingly."""

import re
from collections.abc import Iterator, Mapping, Sequence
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
    as_text,
    listing,
    match_names,
    require,
    should_stream,
)

from ..checks import tables as checks
from ..formats import cells
from ..formats.table import Reader, Table
from ..helpers.options import Reading
from ..helpers.roles import locate
from .values import whole

MOST_ANNOTATIONS = 50
_ID_NAME = re.compile(
    r"(?i:(^|[ _.-])id|^id[ _.-].+|^unnamed: ?0.*|^__index_level_\d__)$|[a-z]I[dD]$"
)
_COUNTER_NAME = re.compile(r"(?i)(index|idx|no\.?|nr\.?|#|row.?(names?|num\w*)?|sample|序号|编号)")


def read_table(table: Table, name: str, roles: Reading, side_names: Sequence[str] = ()) -> Dataset:
    """The features, with every other column as an annotation. `Roles.assign` comes next."""
    names, survey = table.names, table.survey
    places = {
        role: locate(f"data.{role}", [column], names)[0]
        for role, column in roles.named().items()
        if match_names([column], side_names) == [None] or column in names
    }
    own = [name for name in roles.supplementary if match_names([name], side_names) == [None]]
    named = {*places.values(), *locate("data.supplementary", own, names)}
    dropped = set(locate("data.drop", _expanded(roles.drop, table), names)) - named
    chosen = locate("data.columns", _expanded(roles.columns, table), names)
    used: Any = survey.numbers.any(axis=0) | survey.words.any(axis=0)
    numeric = survey.numeric
    if len(survey.values) < table.rows:  # its numbers may come after the sample
        numeric = numeric | ~used & np.array(list(map(bool, table.header)))
    free = [i for i in range(len(names)) if i not in named and i not in dropped]
    categorical = [
        i for i in _categorical(table, roles, chosen or free, used & ~numeric) if i in free
    ]
    free = [i for i in free if i not in categorical]
    chosen_numbers = [i for i in chosen if i not in categorical]
    if wordy := [names[i] for i in chosen_numbers if used[i] and not numeric[i] and i not in named]:
        raise UserError(f"data.columns names {listing(wordy)}, which holds text, not numbers.")

    unnamed = sorted(set(free) - set(chosen))
    optional = [i for i in unnamed if numeric[i] and i in table.optional]
    candidates = [i for i in unnamed if numeric[i] and i not in table.optional]
    identifiers = [i for i in candidates if is_identifier(table, i)]
    spare = [i for i in candidates if i not in identifiers]
    features = [i for i in chosen_numbers if i not in named and i not in dropped]
    if not chosen:
        features, spare = spare, []
    words = [i for i in free if used[i] and not numeric[i]]
    if not features and not categorical:
        raise UserError(
            f"No column of numbers is left; the columns are {listing(n[:30] for n in names)}. If "
            "they were read wrongly, set data.separator, data.decimal or data.skip. For "
            "words, set data.categorical=all; data.columns takes True/False as 1/0."
        )
    stream = (
        table.split is not None
        and not categorical
        and should_stream(8 * table.rows * len(features))
    )
    beside = identifiers + words + optional + spare
    target = [i for i in named if i == places.get("target") and (numeric[i] or not used[i])]
    text = [*named.difference(target), *categorical, *beside[: 4 if stream else MOST_ANNOTATIONS]]
    rows, columns = _read(table, features, text, target, stream)
    annotations = {
        names[i]: _strings(column, table.value_labels.get(i, {}))
        for i, column in zip(text, columns, strict=False)
    }
    if target:
        annotations[names[target[0]]] = columns[-1].to_numpy()

    levels = {}
    if categorical:
        coded = [_coded(annotations.pop(names[i]), table.notation) for i in categorical]
        levels = {names[i]: found for i, (found, _) in zip(categorical, coded, strict=True)}
        rows = Rows.of(np.column_stack([rows.load(), *(codes for _, codes in coded)]), rows.grain)

    ids, id_at = None, None
    if roles.id is None:
        distinct = [
            i
            for i in words
            if i in text and (i in table.index or _all_differ(annotations[names[i]]))
        ]
        id_at = min(identifiers + distinct, default=None)
    if id_at in text:
        ids = annotations.pop(names[id_at])
    if not chosen and features and not roles.matrix:
        kept_text = {i: columns[text.index(i)] for i in words if i in text and i not in table.index}
        checks.check_table(table, features, [i for i in words if i != id_at], kept_text)
    reasons = {
        "an identifier": identifiers,
        "text": words,
        **{
            why: [i for i in optional if table.optional[i] == why]
            for why in table.optional.values()
        },
        "empty": [i for i in free if not used[i] and not numeric[i] and table.header[i]],
        "in data.drop": sorted(dropped),
        "not in data.columns": spare,
    }
    notes = list(table.notes)
    for reason, found in reasons.items():
        if left := [names[i] for i in found if i != id_at]:
            notes.append(f"left out ({reason}): {listing(left)}")
    return Dataset(
        name,
        rows,
        [names[i] for i in features + categorical],
        ids,
        id_name="id" if id_at is None or not table.header[id_at] else names[id_at],
        annotations=annotations,
        levels=levels,
        shared_scale=not levels
        and any(set(features) <= set(vector) for vector in table.vectors.values()),
        notes=notes,
    )


def _categorical(table: Table, roles: Reading, free: Sequence[int], wordy: Array) -> list[int]:
    """`all` leaves out a column that names the rows."""
    if roles.categorical != ("all",):
        return locate("data.categorical", roles.categorical, table.names)
    marked = [i for i in free if (wordy[i] or i in table.optional) and i not in table.index]
    if roles.id is None and marked and _all_differ(as_text(table.survey.text(marked[0]))):
        return marked[1:]
    return marked


def _coded(values: Array, notation: cells.Notation) -> tuple[list[str], Array]:
    """The levels, with "" for any gap, and each row's number among them."""
    encoded = pa.array(values, pa.string()).dictionary_encode()
    gaps = {*cells.NO_LABEL, *(gap.lower() for gap in notation.gaps)}
    spelled = ["" if x.lower() in gaps else whole(x) for x in encoded.dictionary.to_pylist()]
    names, codes = np.unique(spelled, return_inverse=True)
    return names.tolist(), codes[encoded.indices.to_numpy()]


def _expanded(wanted: Sequence[str], table: Table) -> list[str]:
    """A column of lists may be named as a whole."""
    parts = {name: [table.names[i] for i in vector] for name, vector in table.vectors.items()}
    return [part for name in wanted for part in parts.get(name, [name])]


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
        return differ or cells.are_whole(values)
    if not cells.are_whole(values):
        return False
    if by_name or (counter and differ and (leading or np.all(np.diff(values) > 0))):
        return True
    return leading and len(values) >= 5 and values[0] in (0, 1) and set(np.diff(values)) == {1}


def _read(
    table: Table, features: list[int], text: list[int], target: list[int], stream: bool
) -> tuple[Rows, list[Any]]:
    """One pass: the text and the target, and either the features or the size of each part."""
    step = max(1, 2**20 // len(table.header))
    if stream and table.split:
        parts, pieces = [], []
        for reader in table.split():
            size = 0
            for block, piece in reader(target, text, step):
                size += len(block)
                pieces.append([*piece, *map(pa.array, block.T)])
            parts.append(Part(partial(_numbers, reader, features, table.dtype), size))
        rows = Rows(parts, len(features), np.dtype(table.dtype))
    else:
        require(16 * table.rows * len(features), "Loading it", "Save it as CSV, Parquet or npy")
        # The count of rows may be an estimate. Rows to spare cost nothing until they are touched.
        matrix, size = np.empty((int(1.1 * table.rows), len(features)), table.dtype), 0
        pieces = []
        pa.default_memory_pool().release_unused()
        for block, piece in table.whole(features + target, text, step):
            if size + len(block) > len(matrix):
                room = int(1.2 * (size + len(block)))
                require(8 * room * len(features), "Loading it")
                matrix.resize((room, len(features)), refcheck=False)
            matrix[size : (size := size + len(block))] = block[:, : len(features)]
            pieces.append([*piece, *map(pa.array, block.T[len(features) :].copy())])
        matrix.resize((size, len(features)), refcheck=False)
        rows = Rows.of(matrix)
    return rows, [pa.chunked_array(column) for column in zip(*pieces, strict=True)]


def _numbers(reader: Reader, features: list[int], dtype: Any, step: int) -> Iterator[Array]:
    return (block.astype(dtype, copy=False) for block, _ in reader(features, [], step))


def _strings(column: Any, spelled: Mapping[str, str]) -> Array:
    """Trimmed text, with equal cells sharing one string."""
    encoded = cells.trimmed(column).combine_chunks().dictionary_encode()
    distinct = encoded.dictionary.to_numpy(zero_copy_only=False)
    if spelled:
        distinct = np.array([spelled.get(code, code) for code in distinct], object)
    return distinct[encoded.indices.to_numpy()]


def _all_differ(values: Array) -> bool:
    return len(set(values)) == len(values)
