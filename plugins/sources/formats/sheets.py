"""Which sheet of a workbook holds the data."""

import re
from collections.abc import Mapping
from typing import Any

from pcalab.api import Decision, Message, UserError, listing, match_names, spell_keys

from ..options import FileOptions

Cells = list[list[Any]]
FAR_LARGER = 4  # times the cells of another sheet
_NUMBER = re.compile(r"[-+−$€£¥]?[\d.,]*\d%?")


def choose(sheets: Mapping[str, Cells], options: FileOptions) -> tuple[str, list[Decision]]:
    """Return the sheet's name, and the decision if there was a choice to make."""
    if len(sheets) == 1:
        return next(iter(sheets)), []
    tables = _tables(sheets, options)
    if not options.guess and not options.columns:
        return next(iter(tables)), []
    fitting = [name for name in tables if _has_named_columns(sheets[name], options)]
    first, *rivals = fitting or tables
    rivals = [name for name in rivals if sheets[name] != sheets[first]]
    reason = Message("sources.only_table", "the only one with a table")
    if len(tables) > 1 and fitting:
        reason = Message("sources.fitting_table", "the only table that has the named columns")
    elif len(tables) > 1:
        reason = Message("sources.copied_table", "as its copies are")
    if rivals and options.guess:
        is_largest = all(tables[first] >= FAR_LARGER * tables[name] for name in rivals)
        is_continued = any(_header(sheets[name]) == _header(sheets[first]) for name in rivals)
        if is_continued or not is_largest:
            raise _undecided({name: sheets[name] for name in (first, *rivals)})
        reason = Message("sources.largest_table", "the first table and by far the largest")
    others = [name for name in sheets if name != first and sheets[name]]
    if not others:
        return first, []
    action = Message(
        "sources.chosen_sheet", "Read the sheet {name}, {reason}", name=first, reason=reason
    )
    undo = Message("sources.undo_sheet", "(data.sheet takes {others}).", others=listing(others))
    return first, [Decision(action, keys={"sheet": first}, remedy=undo)]


def _tables(sheets: Mapping[str, Cells], options: FileOptions) -> dict[str, int]:
    """The sheets that are more than a cover page or notes, each with its count of values."""
    is_value = _is_filled if options.categorical else _is_number
    counts = {
        name: [sum(map(is_value, row)) for row in rows[:2000]] for name, rows in sheets.items()
    }
    sizes = {name: sum(by_row) for name, by_row in counts.items()}
    tables = [name for name, by_row in counts.items() if sum(n > 1 for n in by_row) > 1]
    largest = max(sizes, key=lambda name: (sizes[name], len(sheets[name])))
    return {name: sizes[name] for name in sheets if name in tables or name == largest}


def _is_number(cell: Any) -> bool:
    return bool(_NUMBER.fullmatch(cell)) if isinstance(cell, str) else type(cell) in (int, float)


def _is_filled(cell: Any) -> bool:
    return bool(cell != "")


def _header(rows: Cells) -> list[Any]:
    return next((row for row in rows if sum(map(_is_filled, row)) > 1), [])


def _has_named_columns(rows: Cells, options: FileOptions) -> bool:
    wanted = [*options.columns, *options.role_columns().values()]
    if not wanted or options.labels:
        return False
    cells = {str(cell).removesuffix(".0") for row in rows[:20] for cell in row}
    return None not in match_names(wanted, list(cells))


def _undecided(tables: Mapping[str, Cells]) -> UserError:
    choices = [
        f"{spell_keys({'sheet': name})} ({len(x):,} × {len(x[0]):,})" for name, x in tables.items()
    ]
    return UserError(
        f"Several sheets hold a table, and the result depends on which is read. Add one of: "
        f"{listing(choices, 20)}. data.guess=false takes the first."
    )
