"""Which sheets a workbook has, and the words on each."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pcalab.api import Message, Sheet, numbered
from pcalab.api.outputs import Record, title, translate

_OURS = re.compile(
    r"[a-z]\w{2,}( \w+)*", re.ASCII
)  # such as `rotated_share`, but not `df` or `PC1`


@dataclass(frozen=True)
class Page:
    """A sheet as it is written."""

    title: str
    rows: list[list[Any]]  # the first has the headings
    note: str = ""


def planned(record: Record, tables: Mapping[str, Any]) -> list[tuple[Sheet, Any]]:
    """Each sheet with its table, in order."""
    asked = [sheet for sheet in record.sheets if sheet.table in tables]
    laid_out = {sheet.table for sheet in asked}
    theirs = _users_names(record)
    plain = [_plain(name, tables[name], theirs) for name in tables if name not in laid_out]
    every = sorted([*asked, *plain], key=lambda sheet: sheet.place)
    found = [(sheet, tables[sheet.table]) for sheet in every if sheet.title]
    has_opening = any(sheet.place < 0 for sheet in asked)
    return found if has_opening else [_opening(record), *found]


def page_of(sheet: Sheet, table: Any, record: Record) -> Page:
    labels = _distinct_labels(record)
    columns = []
    for key in (key for key in table if key not in sheet.hidden):
        cells = table[key].tolist() if hasattr(table[key], "tolist") else list(table[key])
        if key in sheet.percent:
            cells = [100 * share for share in cells]
        if labels and key != "id":
            cells = [labels.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
        heading = labels.get(key, str(key))
        if key in sheet.headings:
            heading = translate(sheet.headings[key], record.language)
        columns.append([heading, *cells])
    columns += [[translate(name, record.language), *x] for name, x in sheet.added.items()]
    name = translate(sheet.title, record.language)
    note = sheet.note
    if sheet.upright:
        return Page(
            name,
            [[name, translate(Message("workbook.value", "Value"), record.language)], *columns],
            note,
        )
    height = max(map(len, columns))
    padded = [column + [None] * (height - len(column)) for column in columns]
    return Page(name, list(map(list, zip(*padded, strict=True))), note)


def _opening(record: Record) -> tuple[Sheet, Any]:
    shares = record.explained_variance_ratio
    table = {
        Message("workbook.component", "Component"): numbered(record.prefix, len(shares)),
        Message("workbook.eigenvalue", "Eigenvalue"): record.explained_variance,
        Message("workbook.percent_of_variance", "% of variance"): [100 * share for share in shares],
        Message("workbook.cumulative_percent", "Cumulative %"): [
            100 * share for share in accumulate(shares)
        ],
    }
    return Sheet(
        "", Message("workbook.eigenvalues", "Eigenvalues"), {heading: heading for heading in table}
    ), table


def _plain(name: str, table: Any, theirs: set[str]) -> Sheet:
    ours = [key for key in table if key not in theirs]
    return Sheet(
        name,
        label("table", name, title(name)),
        {key: label("column", key, _in_words(str(key))) for key in ours},
    )


def label(kind: str, name: object, english: str) -> Message:
    """Return a heading that a catalogue can translate under the id KIND.NAME."""
    return Message(f"{kind}.{name}", "{english}", english=english)


def _in_words(key: str) -> str:
    return key[0].upper() + key[1:].replace("_", " ") if _OURS.fullmatch(key) else key


def _users_names(record: Record) -> set[str]:
    """Of columns and classes. As headings, they stay as they are."""
    points = record.space and record.space.points
    columns = points.columns if points else {}
    levels = (level for column in columns.values() for level in column.get("levels", ()))
    return {*record.features, *levels}


def _distinct_labels(record: Record) -> dict[str, str]:
    labels = record.variable_labels
    uses = Counter(labels.values())
    return {name: x if uses[x] == 1 else f"{x} ({name})" for name, x in labels.items()}
