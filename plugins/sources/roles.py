"""Give columns the roles that the user names: label, target, id, groups, split, features."""

from collections.abc import Container, Sequence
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
    """Features that were asked for by name, and are not there."""

    lacking: Sequence[str] = ()


class UnknownColumn(UserError):
    key = ""  # the option that named it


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

    def named(self) -> dict[str, str]:
        """The roles that name one column."""
        roles = {role: getattr(self, role) for role in _FIELDS}
        return {role: name for role, name in roles.items() if name is not None}

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        """With names in place of ranges and patterns. Those of `columns` pass over `text`."""
        return replace(
            self,
            columns=spelled_out(self.columns, names, passed_over=text),
            drop=spelled_out(self.drop, names),
            supplementary=spelled_out(self.supplementary, names),
        )

    def assign(self, data: Dataset, aliases: Array | None = None) -> Dataset:
        """Apply the roles to a matrix, whose other columns stand in its annotations.

        `aliases` are second names for the rows.
        """
        names = [*data.annotations, *data.features]
        return self.with_names(names, text=data.annotations)._assign(data, aliases)

    def _assign(self, data: Dataset, aliases: Array | None) -> Dataset:
        others = dict(data.annotations)
        for name, values in (
            (data.id_name, data.ids),
            (data.label_name, data.labels),
            (data.target_name, data.targets),
        ):
            if values is not None:
                others.setdefault(name, values)
        names = [*others, *data.features]
        changes: dict[str, Any] = {}
        taken = set()
        for role, name in self.named().items():
            (at,) = locate(f"data.{role}", [name], names)
            taken.add(at)
            values = others[names[at]] if at < len(others) else _column(data, at - len(others))
            if role in ("target", "weights"):
                values = _as_numbers(values, f"The {role} {names[at]}")
            changes[_FIELDS[role]] = _as_split(values) if role == "split" else values
            if role in ("label", "id", "target"):
                changes[f"{role}_name"] = names[at]
        beside = {}
        for at in locate("data.supplementary", self.supplementary, names):
            taken.add(at)
            values = others[names[at]] if at < len(others) else _column(data, at - len(others))
            beside[names[at]] = (
                values if self.is_categorical(names[at]) else _numbers_if_all(values)
            )
        changes["supplementary"] = {**data.supplementary, **beside}
        taken.update(locate("data.drop", self.drop, names))
        aside = {}
        for at in {at for at in match_names(self.aside, names) if at is not None}:
            taken.add(at)
            aside[names[at]] = (
                others[names[at]] if at < len(others) else _column(data, at - len(others))
            )
        wanted = locate("data.columns", self.columns, data.features) or range(len(data.features))
        kept = [at for at in wanted if at + len(others) not in taken]
        if not kept:
            raise UserError("No feature is left. Check data.columns and data.drop.")
        if kept != list(range(len(data.features))):
            rows = data.rows.map(partial(select_columns, columns=kept))
            changes.update(rows=rows, features=[data.features[i] for i in kept], image_shape=None)
        used = {names[at] for at in taken}
        rest = {name: values for name, values in data.annotations.items() if name not in used}
        return _with_supplementary_rows(
            replace(data, annotations=rest | aside, **changes), self, aliases
        )

    def is_categorical(self, name: str) -> bool:
        return False


def locate(key: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The distinct positions of the wanted names, or an error that lists the choices."""
    found = match_names(wanted, names) if wanted else []
    lacking = [name for name, at in zip(wanted, found, strict=True) if at is None]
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
    return list(dict.fromkeys(at for at in found if at is not None))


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


def _numbers_if_all(values: Array) -> Array:
    try:
        return np.array([float("nan" if cell == "" else cell) for cell in values])
    except ValueError:
        return as_text(values)


def find_rows(wanted: Sequence[str], every: Array) -> tuple[Array, list[str]]:
    """A mask of the rows that have one of the wanted names, and the names that none has."""
    names = list(dict.fromkeys(every))
    found = match_names(wanted, names)
    present = {names[at] for at in found if at is not None}
    lacking = [name for name, at in zip(wanted, found, strict=True) if at is None]
    return np.array([name in present for name in every]), lacking


def locate_rows(key: str, wanted: Sequence[str], data: Dataset, aliases: Array | None) -> Array:
    """A mask of the wanted rows, or an error. An alias counts where no row has that name."""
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


def _column(data: Dataset, position: int) -> Any:
    return np.concatenate([dense(block[:, [position]])[:, 0] for block in data.rows])


def select_columns(block: Block, columns: list[int]) -> Block:
    return block[:, columns]
