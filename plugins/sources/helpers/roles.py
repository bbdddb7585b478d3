"""Give columns the roles that the user names: label, id, groups, features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pcalab.api import (
    Block,
    Dataset,
    MissingColumns,
    UserError,
    dense,
    listing,
    match_names,
    unknown,
)


@dataclass(frozen=True)
class Roles:
    """The options that every built-in source has."""

    label: str | None = None
    id: str | None = None
    groups: str | None = None
    columns: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def named(self) -> dict[str, str]:
        """The roles that name one column."""
        roles = {"label": self.label, "id": self.id, "groups": self.groups}
        return {role: name for role, name in roles.items() if name is not None}

    def assign(self, data: Dataset) -> Dataset:
        """Apply the roles to a matrix, whose other columns stand in its annotations."""
        others = dict(data.annotations)
        for name, values in ((data.id_name, data.ids), (data.label_name, data.labels)):
            if values is not None:
                others.setdefault(name, values)
        names = [*others, *data.features]
        changes: dict[str, Any] = {}
        taken = set()
        for role, name in self.named().items():
            (at,) = locate(f"data.{role}", [name], names)
            taken.add(at)
            values = others[names[at]] if at < len(others) else _column(data, at - len(others))
            changes[role.removesuffix("s") + "s"] = values
            if role != "groups":
                changes[f"{role}_name"] = names[at]
        taken.update(locate("data.drop", self.drop, names))
        wanted = locate("data.columns", self.columns, data.features) or range(len(data.features))
        kept = [at for at in wanted if at + len(others) not in taken]
        if not kept:
            raise UserError("No feature is left. Check data.columns and data.drop.")
        if kept != list(range(len(data.features))):
            rows = data.rows.map(partial(_select, columns=kept))
            changes.update(rows=rows, features=[data.features[i] for i in kept], image_shape=None)
        used = {names[at] for at in taken}
        rest = {name: values for name, values in data.annotations.items() if name not in used}
        return replace(data, annotations=rest, **changes)


def locate(key: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The distinct positions of the wanted names, or an error that lists the choices."""
    found = match_names(wanted, names) if wanted else []
    lacking = [name for name, at in zip(wanted, found, strict=True) if at is None]
    if lacking:
        error = unknown(f"column for {key}:", lacking[0], names)
        more = f" Also missing: {listing(lacking[1:])}." if lacking[1:] else ""
        if key != "data.columns":
            raise UserError(f"{error}{more}")
        missing = MissingColumns(f"{error}{more}")
        missing.lacking = lacking
        raise missing
    return list(dict.fromkeys(at for at in found if at is not None))


def _column(data: Dataset, position: int) -> Any:
    return np.concatenate([dense(block[:, [position]])[:, 0] for block in data.rows])


def _select(block: Block, columns: list[int]) -> Block:
    return block[:, columns]
