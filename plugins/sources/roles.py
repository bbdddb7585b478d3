"""Give columns the roles that the user names: label, target, id, groups, split, features."""

from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from pcalab.api import (
    Array,
    Block,
    Dataset,
    UserError,
    as_text,
    dense,
    listing,
    match_names,
    unknown,
)

from ..library.column_patterns import spelled_out

_FIELDS = {
    "label": "labels",
    "id": "ids",
    "groups": "groups",
    "target": "targets",
    "split": "split",
    "weights": "weights",
}
_SPLITS = {"training": "train", "val": "validation", "valid": "validation", "testing": "test"}


class MissingColumns(UserError):
    """The data lacks features that `data.columns` names."""

    lacking: Sequence[str] = ()


class UnknownColumn(UserError):
    """The data lacks a column that an option other than `data.columns` names."""

    key = ""  # the option that named the column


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

    def setting_aside(self, names: Sequence[str]) -> Self:
        return replace(self, aside=tuple(dict.fromkeys([*self.aside, *names])))

    def role_columns(self) -> dict[str, str]:
        """Return the column's name for each single-column role that is set."""
        roles = {role: getattr(self, role) for role in _FIELDS}
        return {role: name for role, name in roles.items() if name is not None}

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        """Expand ranges and patterns to names. In `columns`, they skip the columns in `text`."""
        return replace(
            self,
            columns=spelled_out(self.columns, names, passed_over=text),
            drop=spelled_out(self.drop, names),
            supplementary=spelled_out(self.supplementary, names),
        )

    def assign(self, data: Dataset, aliases: Array | None = None) -> Dataset:
        """Give the roles to the features and annotations that the options name.

        `aliases` are second names for the rows, which `supplementary_rows` may use.
        """
        names = [*data.annotations, *data.features]
        return self.with_names(names, text=data.annotations)._assign(data, aliases)

    def _assign(self, data: Dataset, aliases: Array | None) -> Dataset:
        columns = _Columns(data)
        changes = self._take_roles(columns)
        supplementary = {
            name: values if self.is_categorical(name) else _numbers_or_text(values)
            for name, values in columns.take("data.supplementary", self.supplementary).items()
        }
        columns.drop(self.drop)
        aside = columns.take_if_present(self.aside)

        kept = columns.remaining_features(self.columns)
        if kept != list(range(len(data.features))):
            rows = data.rows.map(partial(select_columns, columns=kept))
            changes.update(rows=rows, features=[data.features[i] for i in kept], image_shape=None)
        assigned = replace(
            data,
            annotations=columns.remaining_annotations() | aside,
            supplementary={**data.supplementary, **supplementary},
            **changes,
        )
        return _with_supplementary_rows(assigned, self, aliases)

    def _take_roles(self, columns: "_Columns") -> dict[str, Any]:
        """Return the new values of the `Dataset` fields that the roles set."""
        changes: dict[str, Any] = {}
        for role, wanted in self.role_columns().items():
            ((name, values),) = columns.take(f"data.{role}", [wanted]).items()
            if role in ("target", "weights"):
                values = _as_numbers(values, f"The {role} {name}")
            changes[_FIELDS[role]] = _as_split(values) if role == "split" else values
            if role in ("label", "id", "target"):
                changes[f"{role}_name"] = name
        return changes

    def is_categorical(self, name: str) -> bool:
        return False


class _Columns:
    """All the columns of a data set, with a record of those that an option has taken."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._non_features = dict(data.annotations)
        for name, values in (
            (data.id_name, data.ids),
            (data.label_name, data.labels),
            (data.target_name, data.targets),
        ):
            if values is not None:
                self._non_features.setdefault(name, values)
        self._names = [*self._non_features, *data.features]
        self._taken: set[int] = set()

    def take(self, key: str, wanted: Sequence[str]) -> dict[str, Array]:
        return self._take(locate_columns(key, wanted, self._names))

    def take_if_present(self, wanted: Sequence[str]) -> dict[str, Array]:
        return self._take({at for at in match_names(wanted, self._names) if at is not None})

    def drop(self, wanted: Sequence[str]) -> None:
        self._taken.update(locate_columns("data.drop", wanted, self._names))

    def remaining_features(self, chosen: Sequence[str]) -> list[int]:
        features = self._data.features
        wanted = locate_columns("data.columns", chosen, features) or range(len(features))
        kept = [at for at in wanted if at + len(self._non_features) not in self._taken]
        if not kept:
            raise UserError("No feature is left. Check data.columns and data.drop.")
        return kept

    def remaining_annotations(self) -> dict[str, Array]:
        taken = {self._names[at] for at in self._taken}
        return {name: x for name, x in self._data.annotations.items() if name not in taken}

    def _take(self, positions: Collection[int]) -> dict[str, Array]:
        self._taken.update(positions)
        return {self._names[at]: self._values(at) for at in positions}

    def _values(self, at: int) -> Array:
        feature = at - len(self._non_features)
        if feature < 0:
            return self._non_features[self._names[at]]
        return np.concatenate([dense(block[:, [feature]])[:, 0] for block in self._data.rows])


def locate_columns(key: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the distinct positions of the wanted names. An unknown name raises an error."""
    positions = match_names(wanted, names) if wanted else []
    lacking = [name for name, at in zip(wanted, positions, strict=True) if at is None]
    if lacking:
        error = unknown(f"column for {key}:", lacking[0], names)
        more = f" Also missing: {listing(lacking[1:])}." if lacking[1:] else ""
        if key != "data.columns":
            absent = UnknownColumn(f"{error}{more}")
            absent.key = key
            raise absent
        missing = MissingColumns(f"{error}{more}")
        missing.lacking = lacking
        raise missing
    return list(dict.fromkeys(at for at in positions if at is not None))


def _as_numbers(values: Array, name: str) -> Array:
    try:
        values = np.array([float("nan" if cell == "" else cell) for cell in values])
    except ValueError as error:
        cell = str(error).partition(": ")[2]
        raise UserError(
            f"{name} holds {cell}, which is no number. If it is a gap, add it to "
            "data.gaps; if these are classes, use data.label."
        ) from None
    if np.isinf(values).any():
        raise UserError(f"{name} is infinite in row {np.isinf(values).argmax() + 1:,}.")
    return values


def _numbers_or_text(values: Array) -> Array:
    try:
        return np.array([float("nan" if cell == "" else cell) for cell in values])
    except ValueError:
        return as_text(values)


def find_rows(wanted: Sequence[str], row_names: Array) -> tuple[Array, list[str]]:
    """Return a mask of the rows with a wanted name, and the wanted names that no row has."""
    names = list(dict.fromkeys(row_names))
    positions = match_names(wanted, names)
    present = {names[at] for at in positions if at is not None}
    lacking = [name for name, at in zip(wanted, positions, strict=True) if at is None]
    return np.array([name in present for name in row_names]), lacking


def locate_rows(key: str, wanted: Sequence[str], data: Dataset, aliases: Array | None) -> Array:
    """Return a mask of the wanted rows. A name that no row has is looked up in the aliases."""
    names = data.row_names(np.arange(len(data)))
    mask, lacking = find_rows(wanted, names)
    if lacking and aliases is not None:
        by_alias, lacking = find_rows(lacking, aliases)
        mask |= by_alias
    if lacking:
        error = unknown(f"row for {key}:", lacking[0], dict.fromkeys(names))
        raise UserError(f"{error} data.id chooses the column that names the rows.")
    return mask


def _with_supplementary_rows(data: Dataset, roles: Roles, aliases: Array | None) -> Dataset:
    if not roles.supplementary_rows:
        return data
    chosen = locate_rows("data.supplementary_rows", roles.supplementary_rows, data, aliases)
    split = np.full(len(data), "train", object) if data.split is None else data.split.copy()
    split[chosen] = "supplementary"
    return replace(data, split=split)


def _as_split(values: Array) -> Array:
    names = [name.strip().lower() for name in as_text(values)]
    return np.array([_SPLITS.get(name, name) for name in names], object)


def select_columns(block: Block, columns: list[int]) -> Block:
    return block[:, columns]
