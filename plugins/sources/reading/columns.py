"""Read a typed table into a data set, and give its columns the roles that the user named."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pcalab.api import (
    Array,
    Column,
    Conventions,
    Dataset,
    Decision,
    Message,
    Notation,
    Rows,
    TypedTable,
    UserError,
    apply_keys,
    as_text,
    from_arrow,
    listing,
    seeded_choice,
    to_arrow,
)

from ...library.column_names import may_name_rows
from ..formats.arrow_kinds import WORDS
from ..formats.cells import find_decimal
from ..formats.grid import StrayText, Survey
from ..formats.table import NUMERIC, retyped, shared_unit, text_columns, with_columns
from ..options import FileOptions
from ..roles import ROLES
from .loading import load_columns, will_stream

MOST_ANNOTATIONS = 50
MOST_STREAMED_ANNOTATIONS = 4

_DROPPED = Message("sources.reason_dropped", "in data.drop")
_NOT_CHOSEN = Message("sources.reason_not_chosen", "not in data.columns")
_IDENTIFIER = Message("sources.reason_identifier", "an identifier")
_REASONS = {
    "empty": Message("sources.reason_empty", "empty"),
    "flag": Message("sources.reason_flag", "True/False; data.columns takes them as 1/0"),
}


class TableData(NamedTuple):
    data: Dataset
    written: dict[str, Array]  # the text of the features that may turn out to name the rows


def read_table(
    table: TypedTable, name: str, options: FileOptions, beside: Mapping[str, Array] | None = None
) -> TableData:
    """Read a table. `beside` holds more columns, which a Python caller gave as arrays.

    A format types the columns by their first rows. Where later rows contradict a column's kind,
    the kind is taken from the whole column, so that the order of the rows plays no part.
    """
    settled: set[int] = set()
    while True:
        plan = _plan(table, options, list(beside or ()))
        unsettled = [i for i in plan.features + plan.target if i not in settled]
        suspects = [i for i in unsettled if table.columns[i].kind == "mixed"]
        try:
            if not suspects:
                rows, cells = load_columns(
                    table, plan.features, plan.target, plan.text, plan.streams
                )
                numeric = [i for i in plan.guessed_text if _looks_numeric(cells[i], table.notation)]
                if not (suspects := [i for i in numeric if i not in settled]):
                    warnings = [_left_out_as_text(table.names[i], cells[i]) for i in numeric]
                    table = replace(table, decisions=[*table.decisions, *warnings])
                    return _as_dataset(table, name, plan, rows, cells, beside or {})
        except StrayText:
            if not (suspects := _with_words(table, unsettled)):
                raise
        whole = zip(suspects, text_columns(table, suspects), strict=True)
        kinds = {i: retyped(table.columns[i], column, table.notation) for i, column in whole}
        table = with_columns(table, kinds)
        settled.update(suspects)


class _Plan(NamedTuple):
    """The positions of the columns, by how they are read."""

    keys: dict[str, Any]
    columns: list[Column]
    features: list[int]
    categorical: list[int]
    target: list[int]  # the target, if it is read as the features are
    text: list[int]
    guessed_text: list[int]  # the columns that are left out only because they look like text
    may_be_id: int | None  # a categorical column that names the rows if its cells all differ
    streams: bool
    stops: list[Decision]


def _plan(table: TypedTable, options: FileOptions, beside: Sequence[str]) -> _Plan:
    columns = list(table.columns)
    keys = options.exact_keys([*columns, *(Column(name, "text") for name in beside)])
    at = {name: i for i, name in enumerate(table.names)}
    declared_ids = [x.name for x in columns if x.role == "id" and x.name not in keys["columns"]]
    if ids := [name for name in declared_ids if name not in keys["drop"]]:
        keys.setdefault("id", ids[0])
    with_role = [*(keys.get(role) for role in ROLES), *keys["supplementary"], *keys["aside"]]
    named = {at[name] for name in with_role if name in at}
    dropped = {at[name] for name in keys["drop"]} - named
    free = [at[name] for name in keys["columns"] or at if at[name] not in named]
    free = [i for i in free if i not in dropped]

    asked = set(keys["categorical"])
    words = [i for i in free if "all" in asked and _may_be_categorical(columns[i])]
    categorical = [i for i in free if table.names[i] in asked or i in words]
    taken = set(categorical)
    features = [i for i in free if i not in taken and (keys["columns"] or _is_measured(columns[i]))]
    if chosen_text := [table.names[i] for i in features if columns[i].kind == "text"]:
        raise UserError(
            f"data.columns names {listing(chosen_text)}, which holds text, not numbers."
        )
    stops = []
    if not features and not categorical:
        stops.append(_no_numbers(table.names))
        # The words are read as categories, so that `inspect` can show the columns.
        categorical = [i for i in free if _may_be_categorical(columns[i])]
        taken.update(categorical)
        if not categorical:
            raise UserError(stops[0].text)

    taken.update(features)
    unused = [i for i in range(len(columns)) if i not in taken and i not in named]
    for i in unused:
        reason = _DROPPED if i in dropped else _reason_unused(columns[i])
        columns[i] = columns[i]._replace(role="unused", reason=reason)
    for i in taken | named:
        if columns[i].role != "feature":
            columns[i] = columns[i]._replace(role="feature", reason="")

    first = next((i for i, column in enumerate(columns[:3]) if column.kind in NUMERIC), None)
    row_names = [
        i
        for i, x in enumerate(columns)
        if i not in dropped
        and x.kind in NUMERIC
        and (x.kind == "mixed" or x.may_be_whole and (i == first or may_name_rows(x.name)))
        or (i == first and not x.is_named)
    ]
    streams = not categorical and will_stream(table, len(features))
    others = [i for i in unused if i not in dropped and columns[i].kind != "empty"]
    others.sort(key=lambda i: columns[i].kind in NUMERIC)
    others = others[: MOST_STREAMED_ANNOTATIONS if streams else MOST_ANNOTATIONS]
    target = [at[name] for name in [keys.get("target")] if name in at]
    target = [
        i for i in target if columns[i].kind == "number" and with_role.count(table.names[i]) == 1
    ]
    text = sorted({*named, *categorical, *others, *row_names} - set(target))
    guessed = [i for i in others if table.columns[i].kind == "text" and not table.columns[i].reason]
    may_be_id = words[0] if words and "id" not in keys else None
    return _Plan(
        keys, columns, features, categorical, target, text,
        [] if keys["columns"] else guessed, may_be_id, streams, stops,
    )  # fmt: skip


def _no_numbers(names: Sequence[str]) -> Decision:
    message = f"No column of numbers is left; the columns are {listing(x[:30] for x in names)}."
    remedy = (
        "If they were read wrongly, set data.separator, data.decimal or data.skip. For words, set "
        "data.categorical=all; data.columns takes True/False as 1/0."
    )
    return Decision(message, status="stop", remedy=remedy)


def _is_measured(column: Column) -> bool:
    return column.kind in NUMERIC and column.role == "feature"


def _may_be_categorical(column: Column) -> bool:
    return not (_is_measured(column) or column.role == "id" or column.kind == "empty")


def _reason_unused(column: Column) -> str:
    if column.reason or (column.kind == "empty" and not column.is_named):
        return column.reason
    if column.role == "id":
        return _IDENTIFIER
    return _NOT_CHOSEN if column.kind in NUMERIC else _REASONS.get(column.kind, WORDS)


def _with_words(table: TypedTable, suspects: Collection[int]) -> list[int]:
    """Return the columns in which any row holds a word."""
    parsed = [i for i in suspects if not table.columns[i].is_typed]
    found = set()
    for _, piece in table.read([], parsed, 10_000):
        for i, cells in zip(parsed, piece, strict=True):
            if table.notation.parse(cells, table.columns[i].unit).words.any():
                found.add(i)
    return sorted(found)


def _looks_numeric(cells: Any, notation: Notation) -> bool:
    """Return whether a good share of a column's filled cells are numbers, perhaps with a unit."""
    some = cells.take(to_arrow(seeded_choice(len(cells), 2000, 0)))
    survey = Survey.of_cells(some, 1, notation)
    numbers = survey.numbers.sum()
    return bool(numbers + survey.number_like.sum() > 0.3 * (numbers + survey.words.sum()))


def _left_out_as_text(name: str, cells: Any) -> Decision:
    template = (
        "The column {name} was left out as text, though it looks numeric ({cell!r}). To use "
        "it, keep only the number in each cell, or list what means a missing value in data.gaps. "
        "data.drop silences this."
    )
    cell = next(filter(None, _strings(cells, {})))
    return Decision(
        Message("sources.looks_numeric", template, name=name, cell=cell), status="warning"
    )


def _as_dataset(
    table: TypedTable,
    name: str,
    plan: _Plan,
    rows: Rows,
    cells: Mapping[int, Any],
    beside: Mapping[str, Array],
) -> TableData:
    names = table.names
    columns = list(plan.columns)
    text = {names[i]: _strings(cells[i], columns[i].value_labels) for i in plan.text}
    written = {names[i]: text.pop(names[i]) for i in set(plan.features).intersection(plan.text)}

    levels = {}
    codes = []
    for i in plan.categorical:
        if i == plan.may_be_id and len(set(text[names[i]])) == len(rows):
            columns[i] = columns[i]._replace(role="unused", reason=WORDS)
        else:
            levels[names[i]], own_codes = _coded(text.pop(names[i]), table.notation)
            codes.append(own_codes)
    if codes:
        rows = Rows.of(np.column_stack([rows.load(), *codes]), rows.grain)

    keys = {**plan.keys, "columns": (), "drop": ()}
    amounts = {*keys["supplementary"], keys.get("target"), keys.get("weights")}
    for column in columns:
        if (
            column.name in amounts
            and column.name in text
            and column.name not in keys["categorical"]
        ):
            notation = replace(table.notation, decimal=".") if column.is_typed else table.notation
            text[column.name] = plain_numbers(text[column.name], notation)

    features = [columns[i] for i in plan.features]
    were_text = not all(column.is_typed for column in features)
    conventions = Conventions(
        notation=table.notation,
        units={column.name: column.unit for column in features if column.unit},
        # Numbers that were stored as numbers say nothing about a later file's decimal mark.
        options={"decimal": table.notation.decimal} if were_text else {},
        variable_labels={x.name: x.description for x in features if x.description},
    )
    data = Dataset(
        name,
        rows,
        features=[*(column.name for column in features), *levels],
        annotations=text,
        supplementary={names[i]: from_arrow(cells[i]) for i in plan.target},
        levels=levels,
        notes=[*table.notes, *_note_on_signs(features)],
        conventions=conventions,
        columns=columns,
        decisions=[*table.decisions, *plan.stops],
    )
    return TableData(apply_keys(with_arrays(data, beside), keys), written)


def with_arrays(data: Dataset, beside: Mapping[str, Array]) -> Dataset:
    """Add the columns that a Python caller gave as arrays."""
    for name, column in beside.items():
        if len(column) != len(data):
            raise UserError(f"The data has {len(data):,} rows, but {name} has {len(column):,}.")
    return replace(data, annotations={**data.annotations, **beside}) if beside else data


def _note_on_signs(features: Sequence[Column]) -> list[str]:
    signed = [f"{x.name} ({x.unit})" for x in features if x.unit and x.unit in Notation.SIGNS]
    template = "read as numbers, without their sign: {names}"
    return [Message("sources.signs_removed", template, names=listing(signed))] if signed else []


def plain_numbers(text: Array, usual: Notation) -> Array:
    """Return a column with its numbers as Python writes them. All of them may carry one sign."""
    column = pa.array(text, pa.string())
    notation = replace(usual, decimal=find_decimal(column[:10_000], usual=usual.decimal))
    found = notation.parse(column)
    if found.words.any() and (unit := shared_unit(column, found.words, notation)) != Notation.FLAG:
        found = notation.parse(column, unit)
    return np.where(found.words, text, as_text(found.values))


def _coded(values: Array, notation: Notation) -> tuple[list[str], Array]:
    """Return the levels, with "" for a missing value, and each row's position among them."""
    encoded = to_arrow(values).dictionary_encode()
    spelled = [notation.level(text) for text in encoded.dictionary.to_pylist()]
    names, codes = np.unique(spelled, return_inverse=True)
    return names.tolist(), codes[from_arrow(encoded.indices)]


def _strings(column: Any, value_labels: Mapping[str, str]) -> Array:
    """Return trimmed text, in which equal cells share one string."""
    encoded = Notation.trimmed(column).dictionary_encode()
    distinct = from_arrow(encoded.dictionary)
    if value_labels:
        distinct = np.array([value_labels.get(code, code) for code in distinct], object)
    return distinct[from_arrow(encoded.indices)]
