"""Find the columns and the rows that the user's keys name."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from pcalab.api import (
    Array,
    Column,
    Dataset,
    UserError,
    apply_keys,
    columns_of,
    listing,
    match_names,
    unknown,
)

from ..library.column_patterns import spelled_out

ROLES = ("label", "id", "groups", "target", "split", "weights")


class MissingColumns(UserError):
    """The data lacks features that `data.columns` names."""

    lacking: Sequence[str] = ()


@dataclass(frozen=True)
class Roles:
    """The options that every built-in source has."""

    label: str | None = None
    id: str | None = None
    groups: str | None = None
    columns: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    target: str | None = None
    split: str | None = None
    supplementary: tuple[str, ...] = ()
    supplementary_rows: tuple[str, ...] = ()
    weights: str | None = None
    aside: tuple[str, ...] = ()  # columns that are no features, but are kept if they are there
    changes: Literal["difference", "log_return"] | None = None  # analyse the changes between rows

    def setting_aside(self, names: Sequence[str]) -> Self:
        return replace(self, aside=tuple(dict.fromkeys([*self.aside, *names])))

    def role_columns(self) -> dict[str, str]:
        """Return the column's name for each single-column role that is set."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}

    def assign(self, data: Dataset) -> Dataset:
        """Give the roles to the columns and the rows that the options name."""
        keys = self.exact_keys(columns_of(data))
        locate_columns("data.columns", keys["columns"], data.features)
        if self.changes:  # pcalab takes the changes after the checks, which look at the levels
            options = {**data.conventions.options, "changes": self.changes}
            data = data.noting(conventions=replace(data.conventions, options=options))
        return self.with_supplementary_rows(apply_keys(data, keys))

    def exact_keys(self, columns: Sequence[Column]) -> dict[str, Any]:
        """Return the keys that name columns, with exact names. An unknown name is an error."""
        names = [column.name for column in columns]
        text = {x.name for x in columns if x.kind in ("text", "date", "empty") or x.role == "id"}
        keys: dict[str, Any] = {
            role: names[locate_columns(f"data.{role}", [name], names)[0]]
            for role, name in self.role_columns().items()
        }
        keys["aside"] = [names[at] for at in match_names(self.aside, names) if at is not None]
        keys["columns"] = self.exact_names("columns", self.columns, columns, passed_over=text)
        keys["drop"] = self.exact_names("drop", self.drop, columns)
        keys["supplementary"] = self.exact_names("supplementary", self.supplementary, columns)
        return keys

    def exact_names(
        self,
        key: str,
        wanted: Sequence[str],
        columns: Sequence[Column],
        passed_over: Container[str] = (),
    ) -> list[str]:
        """Expand ranges, patterns and the name of a column of lists to the names of columns."""
        if not wanted:
            return []
        names = [column.name for column in columns]
        vectors: dict[str, list[str]] = {}
        for column in columns:
            if column.vector:
                vectors.setdefault(column.vector, []).append(column.name)
        parts = [part for name in wanted for part in vectors.get(name, [name])]
        positions = locate_columns(f"data.{key}", spelled_out(parts, names, passed_over), names)
        return [names[at] for at in positions]

    def with_supplementary_rows(self, data: Dataset, aliases: Sequence[Array] = ()) -> Dataset:
        if not self.supplementary_rows:
            return data
        chosen = locate_rows("data.supplementary_rows", self.supplementary_rows, data, aliases)
        split = np.full(len(data), "train", object) if data.split is None else data.split.copy()
        split[chosen] = "supplementary"
        return replace(data, split=split)


def locate_columns(key: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the distinct positions of the wanted names. An unknown name raises an error."""
    positions = match_names(wanted, names)
    if lacking := [name for name, at in zip(wanted, positions, strict=True) if at is None]:
        more = f" Also missing: {listing(lacking[1:])}." if lacking[1:] else ""
        message = f"{unknown(f'column for {key}:', lacking[0], names)}{more}"
        if key != "data.columns":
            raise UserError(message)
        error = MissingColumns(message)
        error.lacking = lacking
        raise error
    return list(dict.fromkeys(at for at in positions if at is not None))


def find_rows(wanted: Sequence[str], row_names: Array) -> tuple[Array, list[str]]:
    """Return a mask of the rows with a wanted name, and the wanted names that no row has."""
    names = list(dict.fromkeys(row_names))
    positions = match_names(wanted, names)
    present = {names[at] for at in positions if at is not None}
    lacking = [name for name, at in zip(wanted, positions, strict=True) if at is None]
    return np.array([name in present for name in row_names]), lacking


def locate_rows(key: str, wanted: Sequence[str], data: Dataset, aliases: Sequence[Array]) -> Array:
    """Return a mask of the wanted rows.

    A name that no row has is looked up in the aliases, and in each column whose cells all differ.
    """
    names = data.row_names(np.arange(len(data)))
    mask, lacking = find_rows(wanted, names)
    for column in (*aliases, *data.annotations.values()):
        if lacking and len(set(column)) == len(data):
            by_alias, lacking = find_rows(lacking, column)
            mask |= by_alias
    if lacking:
        error = unknown(f"row for {key}:", lacking[0], dict.fromkeys(names))
        raise UserError(f"{error} data.id chooses the column that names the rows.")
    return mask
