"""An instrument's files of two columns, an axis and its values. Each is one sample."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pcalab.api import Array, Dataset, Decision, Message, TypedTable, UserError, match_names

from ..options import FileOptions
from .table import NUMERIC, distinct

FEWEST_POINTS = 5


class Spectrum(NamedTuple):
    axis: list[str]
    values: Array
    is_ordered: bool  # the axis is numbers, and not names such as genes'


def are_wanted(table: TypedTable, options: FileOptions) -> bool:
    """Whether the features that are asked for, as by a saved model, can only run down its rows."""
    if len(table.columns) != 2 or len(options.columns) < 2:
        return False
    return set(match_names(options.columns, table.names)) == {None}


def spectrum_in(table: TypedTable) -> Spectrum | None:
    """None unless the first column is numbers in order, or names that all differ."""
    numeric = [column.kind in NUMERIC for column in table.columns]
    if len(numeric) != 2 or not numeric[1] or table.size < FEWEST_POINTS:
        return None
    if not numeric[0]:
        pieces = list(table.read([1], [0], 10_000))
        names = [(cell or "").strip() for _, (text,) in pieces for cell in text.to_pylist()]
        values = np.concatenate([block[:, 0] for block, _ in pieces])
        return Spectrum(names, values, False) if len(set(names)) == len(names) else None
    axis, values = np.concatenate([block for block, _ in table.read([0, 1], [], 10_000)]).T
    steps = np.diff(axis)
    is_in_order = np.all(steps >= 0) or np.all(steps <= 0)
    if not is_in_order or np.mean(steps == 0) > 0.1:  # rounding may repeat a few points
        return None
    return Spectrum(distinct([f"{point:.10g}" for point in axis.tolist()]), values, True)


def on_axis(spectrum: Spectrum, file: str, axis: list[str], first_file: str) -> Array:
    """Its values in the order of the first file's axis."""
    if spectrum.axis == axis:
        return spectrum.values
    if odd := sorted(set(spectrum.axis) ^ set(axis)):
        raise UserError(
            f"The axis of {file} ({_span(spectrum.axis)}) differs from that of {first_file} "
            f"({_span(axis)}): only one has {odd[0]}. Export all on one axis, or remove the file. "
            "If the files are parts of one table, add data.guess=false."
        )
    at = {point: i for i, point in enumerate(spectrum.axis)}
    return spectrum.values[[at[point] for point in axis]]


def dataset(name: str, first: Spectrum, rows: Mapping[str, Array]) -> Dataset:
    """Stack the spectra, which `rows` holds by file. The subfolder is the label."""
    folders = [file.rpartition("/")[0] for file in rows]
    template = "Read {count:,} file{count:plural} of two columns as one sample each"
    action = Message("sources.spectra_files", template, count=len(rows))
    undo = Message(
        "sources.undo_spectra_files",
        "({points:,} points, {first} to {last}). data.guess=false reads them as one table.",
        points=len(first.axis),
        first=first.axis[0],
        last=first.axis[-1],
    )
    evidence = "Each file has two columns, and the first column is the same in all."
    decision = Decision(action, evidence, {"columns": first.axis}, remedy=undo)
    return Dataset(
        name,
        np.stack(list(rows.values())),  # type: ignore[arg-type]
        features=first.axis,
        ids=list(rows),
        labels=folders if len(set(folders)) > 1 else None,
        id_name="file",
        label_name="folder",
        shared_scale=first.is_ordered,
        decisions=[decision] if len(rows) > 1 else [],
    )


def _span(axis: list[str]) -> str:
    return f"{len(axis):,} points, {axis[0]} to {axis[-1]}"
