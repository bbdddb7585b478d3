"""Read a file for a saved model, and apply the model to its rows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import MissingColumns, UserError, listing, warn
from ..base.names import match_names, numbered
from ..data import blocks
from ..data.blocks import Array, Block
from ..data.dataset import Dataset
from ..data.levels import indicator_names, with_indicators
from ..fitting.model import Model
from ..fitting.steps import is_imputer
from ..registry.host import installed
from .diagnosis import complete_rows, count_gaps, let_warn

READER = "file"
_LAYOUT = ("transpose", "sheet", "header")
_FORM = (*_LAYOUT, "encoding", "separator", "decimal", "skip", "feature_names")


def read_for(model: Model, path: str, options: Mapping[str, Any]) -> Dataset:
    """The file with the model's columns in the model's order, and its id and label if present."""
    model.checked(np.ones((1, len(model.mean))))  # refuses a model that scores no rows
    stored, errors = model.reading.get("options", {}), []
    unwanted = () if "drop_rows" in options else stored.get("drop_rows", ())
    for attempt in _attempts(model, path):
        try:
            asked = {**_carried(stored, path), **attempt, "path": path, **options}
            data = _read(model, asked, unwanted)
        except UserError as error:
            errors.append(error)
        else:
            _check_gaps(model, data)
            return _with_roles(model, data, options)
    raise errors[0]


def _carried(stored: Mapping[str, Any], path: str) -> dict[str, Any]:
    """The options that say what values mean. A model that has no `legacy` is older than it."""
    carried = {"gaps": stored.get("gaps", []), "legacy": stored.get("legacy", bool(stored))}
    if Path(stored.get("path") or "").suffix.lower() == Path(path).suffix.lower():
        carried["format"] = stored.get("format")
    return carried


def _attempts(model: Model, path: str) -> Iterator[dict[str, Any]]:
    """A new file is probably laid out as the training file was, and may be saved like it too."""
    stored = {key: x for key, x in model.reading.get("options", {}).items() if x not in (None, [])}
    if "path" in stored and Path(stored["path"]).resolve() == Path(path).resolve():
        yield {
            key: x
            for key, x in stored.items()
            if not key.startswith(("validation", "test", "supplementary"))
        }
    if stored and not stored.get("transpose"):  # so that a header of numbers is not guessed anew
        stored.setdefault("header", not all(re.fullmatch(r"x\d+", x) for x in model.features))
    tried = []
    for keys in (_LAYOUT, _FORM, ("transpose",), ()):
        if (attempt := {key: stored[key] for key in keys if key in stored}) not in tried:
            tried.append(attempt)
            yield attempt


def _read(model: Model, options: dict[str, Any], unwanted: Sequence[str]) -> Dataset:
    def load(**more: Any) -> Dataset:
        source = installed().build(READER, options | more, "source")
        data = source.read(unwanted=unwanted)
        let_warn(source, data)
        return data

    d = len(model.features)
    if list(model.features) == numbered("x", d):
        # In an array or an image, names are mere positions, so a wider one must not pass.
        data, shape = load(), model.reading.get("image_shape")
        if shape and data.image_shape and tuple(shape) != data.image_shape:
            raise UserError(
                f"{data.name} has images of shape {data.image_shape}, not {tuple(shape)}."
            )
        if list(data.features) == list(model.features):
            return data
        named = set(data.features) & set(model.features)
        if not named and data.rows.width == d:
            warn("The model's columns have no names, so they were matched by position.")
            return data
        if data.shared_scale or not named:
            raise UserError(f"{data.name} has {data.rows.width:,} columns of numbers, not {d:,}.")
    try:
        levels = model.levels or {}
        numbers = model.features[: d - len(indicator_names(levels))]
        data = with_indicators(load(columns=[*numbers, *levels], categorical=list(levels)), levels)
    except MissingColumns as error:
        names = listing(map(repr, error.lacking))
        raise UserError(f"{options['path']} lacks columns that the model needs: {names}.") from None
    if data.rows.width != d:
        found = match_names(model.features, data.features)
        lacking = [name for name, at in zip(model.features, found, strict=True) if at is None]
        raise UserError(f"The model needs the columns {listing(lacking)} as features.")
    return data


def _with_roles(model: Model, data: Dataset, options: Mapping[str, Any]) -> Dataset:
    names = list(data.annotations)
    for role in ("id", "label"):
        (at,) = match_names([model.reading.get(role) or ""], names)
        if at is not None and role not in options:
            found = {f"{role}s": data.annotations[names[at]], f"{role}_name": names[at]}
            data = replace(data, **found)
    (at,) = match_names([model.reading.get("target") or ""], names)
    if at is not None and data.targets is None:  # the measured values, beside the predicted ones
        with suppress(ValueError):
            values = [float(cell or "nan") for cell in data.annotations[names[at]]]
            data = replace(data, targets=values, target_name=names[at])
    return data


def _check_gaps(model: Model, data: Dataset) -> None:
    if not (gaps := count_gaps(data)):
        return
    missing = model.reading.get("missing")
    if missing == "error":
        raise UserError(
            f"{gaps.counts}. {gaps.first} is the first, and the model has missing=error."
        )
    fate = "Those rows are left empty" if missing == "drop" else "They were filled"
    warn(f"{gaps.counts}. {fate}, as the model has missing={missing}.")


def on_usable_rows(
    model: Model, function: Callable[[Block], Array], block: Block
) -> tuple[Array, Block]:
    """`function` of the prepared rows, with NaN for those whose gaps the model cannot fill.

    The prepared rows come with it.
    """
    fills = any(is_imputer(step.plugin) for step in model.steps)
    if fills or (usable := complete_rows(block)).all():
        return function(prepared := model.prepare(block)), prepared
    rows = blocks.dense(block[usable]) if usable.any() else np.ones((1, block.shape[1]))
    found = function(prepared := model.prepare(rows))
    result = np.full((block.shape[0], found.shape[1]), np.nan)
    result[usable] = found[: usable.sum()]
    return result, prepared


def scores_of(model: Model, block: Block) -> Array:
    return on_usable_rows(model, lambda rows: model.whitened(model.project(rows)), block)[0]
