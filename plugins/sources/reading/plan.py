"""Decide what each column of a table is, before any of it is read in full."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Message, UserError, as_text, listing, match_names

from ..formats import cells
from ..formats.table import Table
from ..options import FileOptions
from ..roles import locate_columns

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
        """Group the columns that are left out by the reason for that."""
        reasons: dict[str, list[int]] = {
            Message("sources.reason_identifier", "an identifier"): self.identifiers,
            Message("sources.reason_text", "text"): self.words,
        }
        for why in table.optional.values():
            reasons[why] = [i for i in self.optional if table.optional[i] == why]
        reasons[Message("sources.reason_empty", "empty")] = self.empty
        reasons[Message("sources.reason_dropped", "in data.drop")] = self.dropped
        reasons[Message("sources.reason_not_chosen", "not in data.columns")] = self.spare
        return reasons


@dataclass(frozen=True)
class _Requested:
    """The positions of the columns that the options name."""

    roles: dict[str, int]
    carried_roles: dict[str, int]  # the roles that the training data had
    supplementary: list[int]
    named: set[int]  # all the above, and the columns that are set aside
    dropped: set[int]
    chosen: list[int]  # the columns in data.columns


def plan_columns(table: Table, options: FileOptions, elsewhere: Sequence[str] = ()) -> Plan:
    """Decide what becomes of each column.

    A role may also name a column that is `elsewhere`, such as in a file of labels.
    """
    numeric, wordy = _kinds(table)
    requested = _requested_columns(table, options, elsewhere)
    chosen = requested.chosen

    free = _without(range(len(table.names)), requested.named | requested.dropped)
    categorical = _within(_categorical(table, options, chosen or free, wordy), free)
    free = _without(free, categorical)
    _refuse_text(table, _without(_where(chosen, wordy), [*requested.named, *categorical]))

    unchosen = _where(_without(free, chosen), numeric)
    candidates = _without(unchosen, table.optional)
    identifiers = [i for i in candidates if is_identifier(table, i)]
    measurements = _without(candidates, identifiers)
    features = _within(chosen, free) if chosen else measurements
    if not features and not categorical:
        raise _no_numbers_error(table)

    target = _numeric_target(requested, wordy)
    return Plan(
        features=features,
        categorical=categorical,
        named=sorted(requested.named),
        amounts=_without(_amounts(table, options, requested), target),
        target=target,
        has_id=options.id is not None or "id" in requested.carried_roles,
        chosen=bool(chosen),
        identifiers=identifiers,
        words=_where(free, wordy),
        optional=_within(unchosen, table.optional),
        spare=measurements if chosen else [],
        empty=[i for i in _where(free, ~numeric & ~wordy) if table.header[i]],
        dropped=sorted(requested.dropped),
    )


def _requested_columns(table: Table, options: FileOptions, elsewhere: Sequence[str]) -> _Requested:
    names = table.names
    roles = {
        role: locate_columns(f"data.{role}", [name], names)[0]
        for role, name in options.role_columns().items()
        if name in names or not _is_among(name, elsewhere)
    }
    in_table = [name for name in options.supplementary if not _is_among(name, elsewhere)]
    supplementary = locate_columns("data.supplementary", in_table, names)
    dropped = locate_columns("data.drop", _expanded(options.drop, table), names)
    chosen = locate_columns("data.columns", _expanded(options.columns, table), names)
    carried = _carried_roles(table, options, taken={*chosen, *roles.values()})
    aside = [at for at in match_names(options.aside, names) if at is not None]
    named = {*roles.values(), *supplementary, *carried.values(), *aside}
    return _Requested(roles, carried, supplementary, named, set(dropped) - named, chosen)


def _numeric_target(requested: _Requested, wordy: Array) -> list[int]:
    at = requested.roles.get("target")
    return [] if at is None or wordy[at] else [at]


def _amounts(table: Table, options: FileOptions, requested: _Requested) -> list[int]:
    """Return the columns that are no features but should hold numbers."""
    amounts = [i for i in requested.supplementary if not options.is_categorical(table.names[i])]
    roles = requested.roles | requested.carried_roles
    return amounts + [i for role, i in roles.items() if role in ("target", "weights")]


def _refuse_text(table: Table, chosen_text: Sequence[int]) -> None:
    if chosen_text:
        names = listing(table.names[i] for i in chosen_text)
        raise UserError(f"data.columns names {names}, which holds text, not numbers.")


def _no_numbers_error(table: Table) -> UserError:
    names = listing(name[:30] for name in table.names)
    return UserError(
        f"No column of numbers is left; the columns are {names}. If "
        "they were read wrongly, set data.separator, data.decimal or data.skip. For "
        "words, set data.categorical=all; data.columns takes True/False as 1/0."
    )


def _without(columns: Iterable[int], others: Collection[int]) -> list[int]:
    unwanted = set(others)
    return [i for i in columns if i not in unwanted]


def _within(columns: Iterable[int], others: Collection[int]) -> list[int]:
    wanted = set(others)
    return [i for i in columns if i in wanted]


def _where(columns: Iterable[int], mask: Array) -> list[int]:
    return [i for i in columns if mask[i]]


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
    roles = options.training.roles
    found = zip(roles, match_names(roles.values(), table.names), strict=True)
    return {role: at for role, at in found if at is not None and at not in taken}


def _categorical(
    table: Table, options: FileOptions, free: Sequence[int], wordy: Array
) -> list[int]:
    """`all` leaves out a column that names the rows."""
    if options.categorical != ("all",):
        return locate_columns("data.categorical", options.categorical, table.names)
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
