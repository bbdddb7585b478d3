"""Decide what each column of a table is, before any of it is read in full."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, UserError, as_text, listing, match_names

from ..formats import cells
from ..formats.table import Table
from ..options import FileOptions
from ..roles import locate

_ID_NAME = re.compile(
    r"(?i:(^|[ _.-])id|^id[ _.-].+|^unnamed: ?0.*|^__index_level_\d__)$|[a-z]I[dD]$"
)
_COUNTER_NAME = re.compile(r"(?i)(index|idx|no\.?|nr\.?|#|row.?(names?|num\w*)?|sample|序号|编号)")


@dataclass(frozen=True)
class Plan:
    """The columns' positions, by what becomes of them."""

    features: list[int]
    categorical: list[int]
    named: list[int]  # those with a role, and the supplementary ones
    amounts: list[int]  # among those, the ones that should hold numbers
    target: list[int]  # the target, if it is read as the features are
    has_id: bool  # whether the id is among the named ones
    chosen: bool  # whether the user chose the features
    # The rest are left out.
    identifiers: list[int]
    words: list[int]
    optional: list[int]
    spare: list[int]
    empty: list[int]
    dropped: list[int]

    def left_out(self, table: Table) -> dict[str, list[int]]:
        """By reason."""
        reasons = {"an identifier": self.identifiers, "text": self.words}
        for why in table.optional.values():
            reasons[why] = [i for i in self.optional if table.optional[i] == why]
        reasons["empty"] = self.empty
        reasons["in data.drop"] = self.dropped
        reasons["not in data.columns"] = self.spare
        return reasons


def plan_columns(table: Table, options: FileOptions, elsewhere: Sequence[str] = ()) -> Plan:
    """A role may also name a column that stands `elsewhere`, such as in a file of labels."""
    names = table.names
    numeric, wordy = _kinds(table)
    roles = {
        role: locate(f"data.{role}", [name], names)[0]
        for role, name in options.named().items()
        if name in names or not _is_among(name, elsewhere)
    }
    own = [name for name in options.supplementary if not _is_among(name, elsewhere)]
    supplementary = locate("data.supplementary", own, names)
    dropped = set(locate("data.drop", _expanded(options.drop, table), names))
    chosen = locate("data.columns", _expanded(options.columns, table), names)
    carried = _carried_roles(table, options, taken={*chosen, *roles.values()})
    aside = [at for at in match_names(options.aside, names) if at is not None]
    named = {*roles.values(), *supplementary, *carried.values(), *aside}
    dropped -= named

    free = [i for i in range(len(names)) if i not in named and i not in dropped]
    categorical = [i for i in _categorical(table, options, chosen or free, wordy) if i in free]
    free = [i for i in free if i not in categorical]
    if text := [names[i] for i in chosen if wordy[i] and i not in named and i not in categorical]:
        raise UserError(f"data.columns names {listing(text)}, which holds text, not numbers.")

    unchosen = [i for i in sorted(set(free) - set(chosen)) if numeric[i]]
    candidates = [i for i in unchosen if i not in table.optional]
    identifiers = [i for i in candidates if is_identifier(table, i)]
    measurements = [i for i in candidates if i not in identifiers]
    taken = {*named, *dropped, *categorical}
    features = [i for i in chosen if i not in taken] if chosen else measurements
    if not features and not categorical:
        raise UserError(
            f"No column of numbers is left; the columns are {listing(n[:30] for n in names)}. If "
            "they were read wrongly, set data.separator, data.decimal or data.skip. For "
            "words, set data.categorical=all; data.columns takes True/False as 1/0."
        )

    target = [i for role, i in roles.items() if role == "target" and not wordy[i]]
    amounts = [i for i in supplementary if not options.is_categorical(names[i])]
    amounts += [i for role, i in (roles | carried).items() if role in ("target", "weights")]
    return Plan(
        features=features,
        categorical=categorical,
        named=sorted(named),
        amounts=[i for i in amounts if i not in target],
        target=target,
        has_id=options.id is not None or "id" in carried,
        chosen=bool(chosen),
        identifiers=identifiers,
        words=[i for i in free if wordy[i]],
        optional=[i for i in unchosen if i in table.optional],
        spare=measurements if chosen else [],
        empty=[i for i in free if table.header[i] and not numeric[i] and not wordy[i]],
        dropped=sorted(dropped),
    )


def _kinds(table: Table) -> tuple[Array, Array]:
    """Which columns hold numbers, and which hold words. An empty one may hold neither."""
    survey = table.survey
    used = (survey.numbers | survey.words).any(axis=0)
    numeric = survey.numeric
    if len(survey.values) < table.rows:  # its numbers may come after the sample
        has_name = np.array([bool(name) for name in table.header])
        numeric = numeric | (has_name & ~used)
    return numeric, used & ~numeric


def _is_among(name: str, names: Sequence[str]) -> bool:
    return match_names([name], names) != [None]


def _carried_roles(table: Table, options: FileOptions, taken: set[int]) -> dict[str, int]:
    """Where the training data's id, label and target stand, if this table has them."""
    roles = options.precedent.roles
    found = zip(roles, match_names(roles.values(), table.names), strict=True)
    return {role: at for role, at in found if at is not None and at not in taken}


def _categorical(
    table: Table, options: FileOptions, free: Sequence[int], wordy: Array
) -> list[int]:
    """`all` leaves out a column that names the rows."""
    if options.categorical != ("all",):
        return locate("data.categorical", options.categorical, table.names)
    marked = [i for i in free if (wordy[i] or i in table.optional) and i not in table.index]
    if options.id is None and marked and all_differ(as_text(table.survey.text(marked[0]))):
        return marked[1:]
    return marked


def _expanded(wanted: Sequence[str], table: Table) -> list[str]:
    """A column of lists may be named as a whole."""
    parts = {name: [table.names[i] for i in vector] for name, vector in table.vectors.items()}
    return [part for name in wanted for part in parts.get(name, [name])]


def is_identifier(table: Table, column: int) -> bool:
    """Whether a column of numbers evidently names the rows."""
    if column in table.index:
        return True
    name = table.header[column]
    is_leading = column < 3 and not table.survey.numeric[:column].any()
    is_called_id = _ID_NAME.search(name)
    is_called_counter = _COUNTER_NAME.fullmatch(name)
    if not (is_leading or is_called_id or is_called_counter):
        return False
    values = table.survey.values[:, column]
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    if is_leading and not name:  # pandas and R leave the index's header cell empty
        return all_differ(values) or cells.are_whole(values)
    if not cells.are_whole(values):
        return False
    if is_called_id:
        return True
    if is_called_counter and all_differ(values) and (is_leading or np.all(steps > 0)):
        return True
    counts_rows = len(values) >= 5 and values[0] in (0, 1) and set(steps) == {1}
    return is_leading and counts_rows


def all_differ(values: Array) -> bool:
    return len(set(values)) == len(values)
