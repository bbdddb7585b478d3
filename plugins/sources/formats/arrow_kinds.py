"""What a typed table declares of its columns: categories, periods, text, and pandas' index."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import Decision, Message, Notation, TypedTable, as_text, listing, match_names

from ..options import FileOptions
from .table import with_columns

CATEGORY = "category"
PERIOD = "period"
TEXT = "text"
MIXED = "mixed"  # numbers among words in a frame, which declares nothing
_REASONS = {
    CATEGORY: Message("sources.reason_category", "a category; data.columns takes it"),
    PERIOD: Message("sources.reason_period", "a period; data.columns takes it"),
    TEXT: Message("sources.reason_stored_text", "stored as text; data.columns takes it"),
}
UNDO_DROP = Message("sources.undo_drop", "(data.drop leaves them out).")
WORDS = Message("sources.reason_text", "text")
_KEY = b"pcalab.declared"


def field(name: str, kind: Any, declared: str) -> Any:
    """A field that says what it is, where its Arrow type cannot."""
    return pa.field(name, kind, metadata={_KEY: declared} if declared else None)


def range_index(schema: Any, rows: int) -> tuple[str, range] | None:
    """A named index that counts, which pandas stores as a description and not as a column."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name") not in (None, *schema.names):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows:  # or else the rows were filtered since
                return str(index["name"]), values
    return None


def period_frequency(field: Any) -> str | None:
    """Arrow knows pandas' own type only once pandas has used it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(about[b"ARROW:extension:metadata"])["freq"])
    return None


def period_names(ordinals: Any, frequency: str) -> Any:
    import pandas as pd

    periods = pd.PeriodIndex.from_ordinals(ordinals.fill_null(pd.NaT.value), freq=frequency)
    return pa.array(as_text(periods), pa.string())


def with_declared(table: TypedTable, schema: Any, first: Any, options: FileOptions) -> TypedTable:
    """Mark the declared columns, so that they are features only if the user names them.

    `first` holds the table's first rows.
    """
    kinds = _kinds(schema)
    described = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [one.get("name") if isinstance(one, dict) else one for one in described]
    stored = [
        x for x in table.columns if x.is_typed and x.name not in kinds and x.name not in index
    ]
    is_all_text = options.guess and not stored  # as a file that was loaded as text is
    changed = {}
    taken: list[str] = []
    left: list[str] = []
    for i, column in enumerate(table.columns):
        declared = kinds.get(column.name)
        if column.name in index:
            changed[i] = column._replace(role="id")
        if column.name in index or not declared or column.kind == "flag":
            continue
        if column.kind in ("text", "date"):
            if not is_all_text:  # so later rows of digits do not make it a column of numbers
                changed[i] = column._replace(role="unused", reason=WORDS)
            continue
        if declared == TEXT and _holds_amounts(first[column.name]):
            is_taken = is_all_text or _is_spelled_as_told(first[column.name], options)
            (taken if is_taken else left).append(column.name)
            if is_taken:
                continue
        kind: Any = "date" if declared == PERIOD else "category"
        changed[i] = column._replace(kind=kind, role="unused", reason=_REASONS[declared])
    return replace(with_columns(table, changed), decisions=_decisions(taken, left, options))


def _kinds(schema: Any) -> dict[str, str]:
    described = (schema.pandas_metadata or {}).get("columns", [])
    categories = {one.get("field_name") for one in described if one["pandas_type"] == "categorical"}
    kinds = {}
    for one in schema:
        if own := (one.metadata or {}).get(_KEY):
            kinds[one.name] = own.decode()
        elif pa.types.is_dictionary(one.type) or one.name in categories:
            kinds[one.name] = CATEGORY
        elif period_frequency(one):
            kinds[one.name] = PERIOD
        elif one.type in (pa.string(), pa.large_string(), pa.string_view()):
            kinds[one.name] = TEXT
    return {name: kind for name, kind in kinds.items() if kind != MIXED}


def _matches(cells: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells.cast(pa.large_string()), pattern)).as_py())


def _holds_amounts(cells: Any) -> bool:
    """A leading zero, as in 01234, marks a code."""
    return _matches(cells, r"\d") and not _matches(cells, r"^\s*0\d")


def _is_spelled_as_told(cells: Any, options: FileOptions) -> bool:
    """Whether the user's `data.decimal`, `data.below_limit` or `data.gaps` explains the text."""
    has_mark = options.decimal is not None and _matches(cells, "[.,]")
    has_limit = options.below_limit is not None and _matches(cells, Notation.BELOW)
    return has_mark or has_limit or bool(set(cells.to_pylist()).intersection(options.gaps))


def _decisions(taken: Sequence[str], left: Sequence[str], options: FileOptions) -> list[Decision]:
    if options.columns or options.transpose or options.matrix or "all" in options.categorical:
        return []
    named = [
        *options.role_columns().values(),
        *options.drop,
        *options.supplementary,
        *options.categorical,
    ]
    decisions = []
    if not options.decimal and (names := [x for x in taken if match_names([x], named) == [None]]):
        action = Message(
            "sources.text_read", "Read the text in {names} as numbers", names=listing(names)
        )
        evidence = "A key explains the text, or the table has no other numbers."
        decisions.append(
            Decision(
                action,
                evidence,
                {} if options.gaps or options.below_limit else {"columns": taken},
                remedy=UNDO_DROP,
            )
        )
    if names := [name for name in left if match_names([name], named) == [None]]:
        template = "Left out {names}: numbers that are stored as text"
        undo = Message(
            "sources.undo_text_unread", "(to use them, name the features in data.columns)."
        )
        action = Message("sources.text_unread", template, names=listing(names))
        decisions.append(Decision(action, "The table declares them to be text.", remedy=undo))
    return decisions
