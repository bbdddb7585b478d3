"""A table whose columns are the samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pcalab.api import UserError, listing, match_names, numbered, require, warn

from ...library.column_patterns import spelled_out
from ..checks.annotations import AXIS, annotation_columns
from ..checks.genes import is_gene_column
from ..decisions import AS_IT_STANDS
from ..formats.header import is_scale
from ..formats.layout import Layout
from ..formats.table import Table, grid_table, text_columns
from ..options import FileOptions
from .plan import is_identifier


def transposed(table: Table, options: FileOptions) -> tuple[Table, FileOptions]:
    """The table with a row for each sample, and the options that are left.

    Here `data.id` may name the column of feature names, and `data.drop` samples too.
    """
    names = table.names
    (names_at,) = match_names([options.id], names) if options.id else [None]
    if names_at is not None:
        options = replace(options, id=None)
    elif not table.survey.numeric[0] or is_identifier(table, 0) or _names_features(table):
        names_at = int((table.survey.words.any(axis=0) | table.survey.numeric).argmax())
    options = replace(options, drop=spelled_out(options.drop, names))
    unwanted = options.precedent.dropped_rows
    dropped = set(match_names([*options.drop, *options.drop_rows, *unwanted], names))

    def others(wanted: Sequence[str]) -> tuple[str, ...]:
        found = zip(wanted, match_names(wanted, names), strict=True)
        return tuple(name for name, at in found if at is None)

    options = replace(options, drop=others(options.drop), drop_rows=others(options.drop_rows))
    positions = sorted(at for at in dropped if at is not None)
    numeric = np.flatnonzero(table.survey.numeric).tolist()
    free = [i for i in numeric if i != names_at and i not in dropped]
    about = annotation_columns(table, free, options)
    if about:
        line = (
            f"Left out as facts about the features: {listing(names[i] for i in about)} "
            f"({AS_IT_STANDS} keeps them)."
        )
        table = replace(table, decisions=[*table.decisions, line])
    return _turned(table, names_at, positions, about, options.precedent.keeps_blank_rows), options


def _names_features(table: Table) -> bool:
    return is_gene_column(table.names[0]) or bool(table.survey.words[:, 0].any()) or _is_axis(table)


def _is_axis(table: Table) -> bool:
    """Whether a first column of numbers evidently names the rows, as wavelengths do."""
    first, others = table.survey.values[:, 0], table.survey.values[:, 1:4].T
    in_order = is_scale(first) and not any(map(is_scale, others))
    if in_order and (len(first) >= 12 or AXIS.fullmatch(table.names[0])):
        return True
    return bool(in_order and np.ptp(np.diff(first)) < 0.2 * np.abs(np.diff(first)).mean())


def _turned(
    table: Table,
    names_at: int | None,
    dropped: Sequence[int],
    about: Sequence[int],
    keeps_blank: bool,
) -> Table:
    width, names, survey = len(table.header), table.names, table.survey
    require(120 * table.rows * width, "Transposing this table", "Save it as npy")
    columns = text_columns(table, range(width))
    wordy: Any = survey.words.any(axis=0)
    numeric = (
        survey.numeric
        | wordy & (survey.words == survey.number_like).all(axis=0) & ~survey.numeric.any()
    )
    if keeps_blank:
        numeric = numeric | (~wordy & np.array([bool(name) for name in table.header]))
    free = [i for i in range(width) if i != names_at and i not in dropped and i not in about]
    if not (samples := [i for i in free if numeric[i]]):
        raise UserError("No column holds numbers, so data.transpose finds no samples.")
    header = numbered("x", len(columns[0]))
    if names_at is not None:
        header = [(name or "").strip() for name in columns[names_at].to_pylist()]
    if len(set(header)) < len(header):
        warn("Some feature names are repeated or empty; the repeats are called NAME.1, NAME.2, …")
    for i in set(samples).intersection(table.typed):
        columns[i] = pc.replace_substring(columns[i], ".", table.notation.decimal)
    rows = [[cell or "" for cell in columns[i].to_pylist()] for i in samples]
    described = range(len(header) + 1, len(header) + 1 + len(table.more_header))
    for more in table.more_header:
        header.append((more[names_at] if names_at is not None else "") or "class")
        for i, row in zip(samples, rows, strict=True):
            row.append(more[i])
    if table.named:
        header = ["sample" if "sample" not in header else "sample_id", *header]
        rows = [[names[i], *row] for i, row in zip(samples, rows, strict=True)]
    notes = [*table.notes, "transposed: the file's columns are the samples"]
    if left := [names[i] for i in free if wordy[i] and not numeric[i]]:
        notes.append(f"left out, as text: {listing(left)}")
    if dropped:
        notes.append(f"left out, as asked: {listing(names[i] for i in dropped)}")
    layout = Layout(header, True, 0, table.notation, np.ones(len(header), bool), notes)
    turned = grid_table(rows, [names[i] for i in samples], layout, "Sample")
    optional = dict.fromkeys(described, "part of the header")
    return replace(
        turned, optional=optional, index=[0] if table.named else [], decisions=table.decisions
    )
