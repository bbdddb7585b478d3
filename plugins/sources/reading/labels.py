"""A side file of labels, joined by sample name wherever both sides have names."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from pcalab.api import Array, Dataset, UserError, as_text, listing, match_names, plural, warn

from ..formats import arrays, tables
from ..formats.market import read_lines
from ..formats.table import text_columns
from ..helpers.options import Reading
from ..helpers.roles import Roles

Columns = dict[str, Array]


def read_columns(path: Path, encoding: str | None) -> list[Array]:
    """The file's columns as text, each with its first row, which may be a header."""
    if arrays.IDX_NAME.search(path.name):
        return [as_text(arrays.idx_array(path).ravel())]
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            arrays.checked_header(file, path.stat().st_size, path.name, "fiubUS")
        values = np.load(path).ravel()
        return [as_text(values.astype(str) if values.dtype.kind == "S" else values)]
    table = tables.read([path], Reading(encoding=encoding, header=False, decimal="."))
    if len(table.header) == 1 and path.suffix.lower() not in tables.PARQUET + tables.WORKBOOKS:
        # Here every line counts: an empty one is a row with no label, and none is a footnote.
        return [as_text([line.strip('"') for line in read_lines(path, encoding)])]
    found = text_columns(table, range(len(table.header)))
    top = [[name] if table.named else [] for name in table.header]
    return [
        as_text([cell.strip() for cell in as_text(head + column.to_pylist())])
        for head, column in zip(top, found, strict=True)
    ]


def join(
    data: Dataset, columns: list[Array], file: str, wanted: str | None, fixed_id: bool
) -> Dataset:
    """The data with the file's columns as annotations, and its only one as the label."""
    data, key = _names_to_join(data, columns, fixed_id)
    if key is None:
        joined, how = _by_position(data, columns, file), "position"
    else:
        joined, how = _by_name(data, columns, key, file), "name"
    data = replace(data, notes=[*data.notes, f"labels from {file}, joined by {how}"])
    if data.ids is None and len(joined) > 1:
        name = next(iter(joined))
        if len(set(joined[name])) == len(data) and name != wanted:
            data = replace(data, ids=joined.pop(name), id_name=name)
    if wanted is None and len(joined) != 1:
        raise UserError(f"Say which column of {file} is the label: data.label={listing(joined)}.")
    if wanted is None:
        name, labels = joined.popitem()
        data = replace(data, labels=labels, label_name=name)
    return replace(data, annotations={**data.annotations, **joined})


def _names_to_join(
    data: Dataset, columns: list[Array], fixed_id: bool
) -> tuple[Dataset, int | None]:
    """The data, with ids that the file also has, and the file's column of them.

    Two files can each carry a row counter that has nothing to do with the other's, so real names
    that match are preferred to it.
    """
    if data.ids is None or len(columns) == 1:
        return data, None
    others = {} if fixed_id else data.annotations
    named = [(name, x) for name, x in others.items() if len(set(x)) == len(x)]
    scores = {
        (name, at): (bool(hits) and not _is_counter(ids), hits)
        for name, ids in [(None, data.ids), *named]
        for at, column in enumerate(columns)
        for hits in [len(set(match_names(column, list(ids))) - {None})]
        if name is None or 2 * hits > len(ids)
    }
    name, at = max(scores, key=scores.__getitem__)
    if not scores[name, at][1]:
        raise UserError(
            f"No name in the labels file matches a sample of the data ({listing(data.ids, 3)}). "
            "If the samples are columns, set data.transpose=true."
        )
    return (data if name is None else Roles(id=name).assign(data)), at


def _is_counter(ids: Array) -> bool:
    return ids[0] in ("0", "1") and list(ids) == [str(i + int(ids[0])) for i in range(len(ids))]


def _named(columns: list[Array], header: bool) -> Columns:
    if header:
        return {column[0] or f"column{i}": column[1:] for i, column in enumerate(columns, 1)}
    last = len(columns)
    return {"label" if i == last else f"column{i}": x for i, x in enumerate(columns, 1)}


def _by_position(data: Dataset, columns: list[Array], file: str) -> Columns:
    if (extra := len(columns[0]) - len(data)) not in (0, 1):
        raise UserError(
            f"{file} has {plural(len(columns[0]), 'line')}, but the data has {len(data):,} rows, "
            "and no names to join by. If the samples are columns, set data.transpose=true."
        )
    labels = columns[-1]
    if not extra and labels[0] not in labels[1:] and len(set(labels[1:])) <= len(labels) / 2:
        warn(f"{labels[0]!r} in {file} was read as a label. If it is a header, a row is missing.")
    return _named(columns, header=bool(extra))


def _by_name(data: Dataset, columns: list[Array], key: int, file: str) -> Columns:
    joined = _named(columns, header=match_names(columns[key][:1], data.ids) == [None])
    names = joined.pop(list(joined)[key])
    first = {name: i for i, name in reversed(list(enumerate(names)))}
    for name in [name for name, count in Counter(names).items() if count > 1]:
        if any(len(set(values[names == name])) > 1 for values in joined.values()):
            raise UserError(f"{file} has different rows for the sample {name!r}. Keep one of them.")
    positions = list(first.values())
    found = [-1 if at is None else positions[at] for at in match_names(data.ids, list(first))]
    if lacking := [name for name, at in zip(data.ids, found, strict=True) if at < 0]:
        warn(f"{file} has no row for {plural(len(lacking), 'sample')}: {listing(lacking, 5)}.")
    return {name: np.append(values, "")[found].astype(object) for name, values in joined.items()}
