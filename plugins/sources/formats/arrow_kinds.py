"""What a typed table declares of its columns: categories, periods, text, and pandas' index."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import Message, Notation, as_text, listing, match_names

from ..options import FileOptions
from .table import Table

CATEGORY = "category"
PERIOD = "period"
TEXT = "text"
MIXED = "mixed"  # numbers among words in a frame, which declares nothing
_REASONS = {
    CATEGORY: Message("sources.reason_category", "a category; data.columns takes it"),
    PERIOD: Message("sources.reason_period", "a period; data.columns takes it"),
    TEXT: Message("sources.reason_stored_text", "stored as text; data.columns takes it"),
}
_KEY = b"pcalab.declared"
_ID_NAME = r"(?i:(^|[ _.-])id)$|[a-z]I[dD]$"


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


def with_declared(table: Table, schema: Any, options: FileOptions) -> Table:
    """Mark the declared columns, so that they are features only if the user names them."""
    kinds = _kinds(schema)
    looks_numeric = {
        i: kinds[name]
        for i, name in enumerate(table.names)
        if name in kinds and i not in table.index and _could_be_a_feature(table, i)
    }
    text = [i for i, kind in looks_numeric.items() if kind == TEXT]
    index = list(table.index) or [i for i in text if _names_the_rows(table, i)][:1]
    amounts = [i for i in text if i not in index and _holds_amounts(table, i)]
    has_numbers = bool(set(table.typed) - {*looks_numeric, *index})
    is_all_text = options.guess and not has_numbers  # as a file that was loaded as text is
    taken = [
        i
        for i in amounts
        if _is_spelled_as_told(table, i, options)
        or (is_all_text and not re.search(_ID_NAME, table.names[i]))
    ]
    optional = {
        i: _REASONS[kind] for i, kind in looks_numeric.items() if i not in taken and i not in index
    }
    decisions = _decisions(table, taken, [i for i in amounts if i in optional], options)
    return replace(table, index=index, optional=optional, decisions=[*table.decisions, *decisions])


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


def _share(table: Table, column: int, pattern: str) -> float:
    """Of the first rows' cells, those that match."""
    return float(pc.mean(pc.match_substring_regex(table.survey.text(column), pattern)).as_py() or 0)


def _could_be_a_feature(table: Table, column: int) -> bool:
    survey = table.survey
    words = survey.words[:, column]
    if not words.any() or survey.numeric[column]:
        return True
    are_like_numbers = survey.number_like[words, column].all()
    return bool(are_like_numbers and _share(table, column, f"[{Notation.SIGNS}]"))


def _holds_amounts(table: Table, column: int) -> bool:
    """A leading zero, as in 01234, marks a code."""
    return bool(_share(table, column, r"\d") and not _share(table, column, r"^\s*0\d"))


def _names_the_rows(table: Table, column: int) -> bool:
    if _share(table, column, r"^\d+$") < 1:
        return False
    cells = table.survey.text(column)
    all_differ = pc.count_distinct(cells).as_py() == len(cells)
    is_leading_code = column == 0 and all_differ and not _holds_amounts(table, column)
    return is_leading_code or bool(re.search(_ID_NAME, table.names[column]))


def _is_spelled_as_told(table: Table, column: int, options: FileOptions) -> bool:
    """Whether the user's `data.decimal` or `data.gaps` explains why it is text."""
    cells = set(table.survey.text(column).to_pylist())
    has_mark = options.decimal is not None and _share(table, column, "[.,]") > 0
    return has_mark or bool(cells.intersection(options.gaps))


def _decisions(
    table: Table, taken: Sequence[int], left: Sequence[int], options: FileOptions
) -> list[str]:
    if options.columns or options.transpose or options.matrix or options.categorical == ("all",):
        return []
    named = [
        *options.role_columns().values(),
        *options.drop,
        *options.supplementary,
        *options.categorical,
    ]
    settled = set(match_names(named, table.names))
    decisions: list[str] = []
    if not options.decimal and (names := [table.names[i] for i in taken if i not in settled]):
        template = "Read the text in {names} as numbers. data.drop leaves it out."
        decisions.append(Message("sources.text_read", template, names=listing(names)))
    if names := [table.names[i] for i in left if i not in settled]:
        template = (
            "Left out {names}: numbers that are stored as text. To use them, name the features "
            "in data.columns."
        )
        decisions.append(Message("sources.text_unread", template, names=listing(names)))
    return decisions
