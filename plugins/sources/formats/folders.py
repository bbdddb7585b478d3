"""A folder of tables: with the same columns they are one table, or else one spectrum each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import (
    Column,
    Dataset,
    Format,
    Message,
    PieceReader,
    TypedTable,
    UserError,
    listing,
    locate,
    match_names,
    progress,
    require,
)

from ..options import FileOptions, TrainingChoices
from . import spectra
from .stamp import Stamp
from .table import read_in_turn


@dataclass(frozen=True)
class Member:
    """One file of the folder. It is read anew for each pass, so that the folder can stream."""

    name: str  # its path inside the folder
    stamp: Stamp
    form: Format

    def table(self, options: FileOptions) -> TypedTable:
        with self.named_in_errors():
            found: TypedTable = self.form.read(self.stamp.path, options)
            return found

    def spectrum(self, options: FileOptions) -> spectra.Spectrum | None:
        # What a model says of headers and blank rows is about samples in rows.
        own = replace(options, header=None, transpose=None, columns=())
        table = self.table(own.for_later_file(TrainingChoices(decimal=options.training.decimal)))
        with self.named_in_errors():
            return spectra.spectrum_in(table)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            error.args = (f"{self.name}: {error}",)
            raise
        except UnicodeError:
            raise UserError(
                f"{self.name} is not text in the expected encoding. Name it with data.encoding, "
                "such as gbk, latin-1 or utf-16."
            ) from None
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None


def read(
    folder: Path, forms: Mapping[Path, Format], name: str, options: FileOptions
) -> TypedTable | Dataset:
    members = [
        Member(path.relative_to(folder).as_posix(), Stamp.of(path), form)
        for path, form in forms.items()
        if not _has_another_role(path, folder, options)
    ]
    if not members:
        raise UserError("Each of its tables is named by another key, such as data.labels.")
    if options.matrix:
        raise UserError("data.matrix reads one file, and not a folder.")
    first = members[0].table(options)
    found = read_spectra(members, name, options) if _may_be_spectra(first, options) else None
    return _stacked(members, first, options) if found is None else found


def _may_be_spectra(table: TypedTable, options: FileOptions) -> bool:
    """Not if the user gives one of the two columns a role."""
    named = [*options.columns, *options.role_columns().values()]
    uses_columns = any(at is not None for at in match_names(named, table.names))
    is_open = len(table.columns) == 2 and options.guess and not uses_columns
    return is_open or spectra.are_wanted(table, options)


def read_spectra(members: Sequence[Member], name: str, options: FileOptions) -> Dataset | None:
    """None if the files are no spectra."""
    first = members[0].spectrum(options)
    if first is None:
        return None
    require(16 * len(members) * len(first.axis), f"Loading {len(members):,} spectra")
    rows = {members[0].name: first.values}
    for member in progress(members[1:], "Reading spectra"):
        spectrum = member.spectrum(options)
        if not first.is_ordered and not (spectrum and set(spectrum.axis) & set(first.axis)):
            return None  # the names are samples', and each file has its own
        if spectrum is None:
            raise UserError(
                f"{member.name} is not an axis and its values, as {members[0].name} is. Move it "
                "out of the folder. If the files are parts of one table, add data.guess=false."
            )
        rows[member.name] = spectra.on_axis(spectrum, member.name, first.axis, members[0].name)
    return spectra.dataset(name, first, rows)


def _has_another_role(path: Path, folder: Path, options: FileOptions) -> bool:
    """A file of labels, or of test rows, may lie among the training data."""
    keys = "labels feature_names test test_labels validation validation_labels".split()
    named = [locate(x).resolve() for key in keys if (x := getattr(options, key))]
    inside = [other for other in named if folder.resolve() in other.parents]
    return any(map(path.resolve().is_relative_to, inside))


def _stacked(members: Sequence[Member], first: TypedTable, options: FileOptions) -> TypedTable:
    origins = _origins(members, first.names, options)
    columns = list(first.columns)
    readers: list[PieceReader] = []
    size = 0
    notation = first.notation
    decisions: dict[str, Any] = {}
    for i, member in enumerate(progress(members, "Reading tables")):
        table = member.table(options) if i else first
        if odd := sorted(set(table.names) ^ set(first.names)):
            raise UserError(
                f"{member.name} has other columns than {members[0].name}: only one has "
                f"{listing(odd, 5)}. Give all the same columns, or move it out of the folder."
            )
        at = {name: j for j, name in enumerate(table.names)}
        order = [at[name] for name in first.names]
        origin = [values[i] for values in origins.values()]
        readers.append(partial(_pieces, member, options, order, origin))
        columns = [
            _merged(column, table.columns[j]) for column, j in zip(columns, order, strict=True)
        ]
        size += table.size
        if table.notation.decimal == ",":  # a file of whole numbers shows no mark
            notation = table.notation
        decisions |= {decision.message: decision for decision in table.decisions}

    reason = Message("sources.reason_origin", "where the rows came from")
    template = "{count:,} file{count:plural} as one table"
    return replace(
        first,
        columns=[*columns, *(Column(name, "text", "unused", reason) for name in origins)],
        size=size,
        read=partial(read_in_turn, readers),
        split=lambda: readers,
        notation=notation,
        dtype=np.float64,
        notes=[Message("sources.stacked_files", template, count=len(members)), *first.notes],
        decisions=list(decisions.values()),
        layout={},
        more_header=[[*row, *[""] * len(origins)] for row in first.more_header],
    )


def _merged(column: Column, other: Column) -> Column:
    """Return a column of the folder, given the same column in one more file."""
    if column == other:
        return column
    labels = {**other.value_labels, **column.value_labels}
    return (other if column.kind == "empty" else column)._replace(value_labels=labels)


def _origins(
    members: Sequence[Member], taken: Sequence[str], options: FileOptions
) -> dict[str, list[str]]:
    """The columns `file` and `folder`, with a value for each file."""
    files = [member.name for member in members]
    folders = [file.rpartition("/")[0] for file in files]
    origins = {}
    for name, values in (("file", files), ("folder", folders)):
        while name in taken:
            name += "_"
        has_role = name in (*options.role_columns().values(), *options.supplementary)
        would_be_a_feature = "all" in options.categorical and not has_role
        if any(values) and not would_be_a_feature:
            origins[name] = values
    return origins


def _pieces(
    member: Member,
    options: FileOptions,
    order: list[int],
    origin: list[str],
    numeric: Sequence[int],
    text: Sequence[int],
    step: int,
) -> Iterator[Any]:
    """One file's rows. `order` has its own position for each of the folder's columns."""
    width = len(order)
    if any(i >= width for i in numeric):
        raise UserError("The name of a file or a folder is no number. It can be data.label.")
    own = [i for i in text if i < width]
    table = member.table(options)
    pieces = table.read([order[i] for i in numeric], [order[i] for i in own], step)
    with member.named_in_errors():
        for block, columns in member.stamp.watch(pieces):
            found = dict(zip(own, columns, strict=True))
            for i, value in enumerate(origin, width):
                found[i] = pa.repeat(pa.scalar(value, pa.large_string()), len(block))
            yield block, [found[i] for i in text]
