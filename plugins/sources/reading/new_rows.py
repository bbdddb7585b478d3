"""Read a file for a saved model, in the way that its training data was read."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pcalab.api import (
    Dataset,
    Message,
    Schema,
    UserError,
    build,
    listing,
    locate,
    match_names,
    numbered,
    warn,
)

from ..missing_codes import blank_missing_codes
from ..options import FileOptions, TrainingChoices
from ..roles import MissingColumns
from . import values
from .dataset import read_dataset, renamed
from .splits import with_split_files

_LAYOUT = ("transpose", "sheet", "header")
_FORM = (*_LAYOUT, "encoding", "separator", "skip", "feature_names")
_FOR_TRAINING_ONLY = ("validation", "test", "supplementary")  # how such options start


def read_like(schema: Schema, path: str, overrides: Mapping[str, Any]) -> Dataset:
    """Read a file as the training data was read, except for the options in `overrides`."""
    stored = {key: x for key, x in schema.conventions.options.items() if x not in (None, [])}
    summary_rows = stored.pop("summary_rows", [])
    left_out = stored.pop("left_out", [])
    stored.pop("genes", None)
    had_summaries = "summary_rows" in schema.conventions.options
    is_same_file = had_summaries and _is_same_file(stored, path)
    unwanted = [*stored.get("drop_rows", ()), *(() if is_same_file else summary_rows)]
    training = TrainingChoices(
        decimal=stored.get("decimal"),
        dropped_rows=() if "drop_rows" in overrides else tuple(unwanted),
        roles={role: name for role, name in schema.roles.items() if role not in overrides},
        keeps_blank_rows=True,
        dropped_columns=tuple(left_out),
        codes=schema.conventions.codes,
        is_same_file=is_same_file,
    )
    meanings = _meanings(schema, stored, path)
    errors = []
    for form in _forms(schema, stored, path):
        options = build("file", **{**meanings, **form, "path": path, **overrides})
        try:
            data = _with_features(schema, options.for_later_file(training))
        except UserError as error:
            errors.append(error)
            continue
        data = _with_roles(renamed(data, schema.names), training.roles)
        data = values.with_classes(data, options)
        # The training data's codes are spelled with its own decimal mark.
        notation = replace(schema.conventions.notation, gaps=options.gaps)
        return blank_missing_codes(data, replace(schema.conventions, notation=notation))
    raise errors[0]


def _is_same_file(stored: Mapping[str, Any], path: str) -> bool:
    return "path" in stored and locate(stored["path"]).resolve() == locate(path).resolve()


def _meanings(schema: Schema, stored: Mapping[str, Any], path: str) -> dict[str, Any]:
    """The options that say what values mean. They hold for any file."""
    meanings = {
        "gaps": list(schema.conventions.notation.gaps),
        "guess": stored.get("guess", True),
        "durations": schema.conventions.durations,
        "transparent": stored.get("transparent", "white"),
        "colour_bits": stored.get("colour_bits"),
    }
    if locate(stored.get("path", "")).suffix.lower() == locate(path).suffix.lower():
        meanings["format"] = stored.get("format")
    return meanings


def _forms(schema: Schema, stored: Mapping[str, Any], path: str) -> Iterator[dict[str, Any]]:
    """Options to try in turn. A new file is probably laid out as the training file was."""
    if _is_same_file(stored, path):
        yield {key: x for key, x in stored.items() if not key.startswith(_FOR_TRAINING_ONLY)}
    if schema.conventions.options and not stored.get("transpose"):
        # So that a header of numbers is not guessed anew.
        has_names = not all(re.fullmatch(r"x\d+", name) for name in schema.names)
        stored = {"header": has_names, **stored}
    tried = []
    for keys in (_LAYOUT, _FORM, ("transpose",), ()):
        form = {key: stored[key] for key in keys if key in stored}
        if form not in tried:
            tried.append(form)
            yield form


def _with_features(schema: Schema, options: FileOptions) -> Dataset:
    is_nameless = not schema.levels and list(schema.names) == numbered("x", len(schema.names))
    if is_nameless:
        data = _read(options)
        if _fits_by_position(schema, data):
            return data
    try:
        data = _read(
            replace(options, columns=tuple(schema.names), categorical=tuple(schema.levels))
        )
    except MissingColumns as error:
        names = listing(map(repr, error.lacking))
        raise UserError(f"{options.path} lacks columns that the model needs: {names}.") from None
    if data.rows.width != len(schema.names):
        found = match_names(schema.names, data.features)
        lacking = [name for name, at in zip(schema.names, found, strict=True) if at is None]
        raise UserError(f"The model needs the columns {listing(lacking)} as features.")
    return data


def _read(options: FileOptions) -> Dataset:
    return with_split_files(read_dataset(options), options)


def _fits_by_position(schema: Schema, data: Dataset) -> bool:
    """In an array or an image, names are mere positions, so a wider one must not pass."""
    shape = tuple(schema.image_shape or ())
    if shape and data.image_shape and shape != data.image_shape:
        raise UserError(f"{data.name} has images of shape {data.image_shape}, not {shape}.")
    if list(data.features) == list(schema.names):
        return True
    width = len(schema.names)
    shares_names = bool(set(data.features) & set(schema.names))
    if not shares_names and data.rows.width == width:
        text = "The model's columns have no names, so they were matched by position."
        warn(Message("sources.matched_by_position", text))
        return True
    if data.shared_scale or not shares_names:
        raise UserError(f"{data.name} has {data.rows.width:,} columns of numbers, not {width:,}.")
    return False


def _with_roles(data: Dataset, roles: Mapping[str, str]) -> Dataset:
    """The data with the training data's id, label and target, where it has those columns."""
    names = list(data.annotations)
    for role, at in zip(roles, match_names(roles.values(), names), strict=True):
        if at is None:
            continue
        column = data.annotations[names[at]]
        if role == "id":
            data = replace(data, ids=column, id_name=names[at])
        elif role == "label":
            data = replace(data, labels=column, label_name=names[at])
        elif data.targets is None:
            with suppress(ValueError):  # it is only shown, so words in it stop nothing
                targets = [float(cell or "nan") for cell in column]
                data = replace(data, targets=targets, target_name=names[at])
    return data
