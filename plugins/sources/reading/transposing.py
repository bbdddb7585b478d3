"""Transpose a table whose columns are the samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pcalab.api import Message, UserError, listing, match_names, numbered, require, warn

from ...library.column_patterns import spelled_out
from ..checks.annotations import AXIS, annotation_columns
from ..checks.genes import is_gene_column
from ..decisions import KEEPS_THEM, with_undo
from ..formats.header import is_scale
from ..formats.layout import Layout
from ..formats.table import Table, grid_table, text_columns
from ..options import FileOptions
from .plan import is_identifier


def transposed(table: Table, options: FileOptions) -> tuple[Table, FileOptions]:
    """Return a table with a row for each sample, and the options that are still to be applied.

    Here `data.id` may name the column of feature names, and `data.drop` may name samples.
    """
    names = table.names
    (names_at,) = match_names([options.id], names) if options.id else [None]
    if names_at is None:
        names_at = _column_of_feature_names(table)
    else:
        options = replace(options, id=None)
    dropped, options = _dropped_samples(names, options)

    numeric = np.flatnonzero(table.survey.numeric).tolist()
    free = [i for i in numeric if i != names_at and i not in dropped]
    annotations = annotation_columns(table, free, options)
    if annotations:
        action = Message(
            "sources.feature_annotations",
            "Left out as facts about the features: {names}",
            names=listing(names[i] for i in annotations),
        )
        table = replace(table, decisions=[*table.decisions, with_undo(action, KEEPS_THEM)])
    keeps_blank = options.training.keeps_blank_rows
    return _transpose(table, names_at, sorted(dropped), annotations, keeps_blank), options


def _dropped_samples(names: Sequence[str], options: FileOptions) -> tuple[set[int], FileOptions]:
    """Return the columns that the options drop, and the options without those names."""

    def unmatched(wanted: Sequence[str]) -> tuple[str, ...]:
        matches = zip(wanted, match_names(wanted, names), strict=True)
        return tuple(name for name, at in matches if at is None)

    drop = spelled_out(options.drop, names)
    unwanted = [*drop, *options.drop_rows, *options.training.dropped_rows]
    dropped = {at for at in match_names(unwanted, names) if at is not None}
    return dropped, replace(options, drop=unmatched(drop), drop_rows=unmatched(options.drop_rows))


def _column_of_feature_names(table: Table) -> int | None:
    survey = table.survey
    if not survey.numeric[0] or is_identifier(table, 0) or _names_features(table):
        return int((survey.words.any(axis=0) | survey.numeric).argmax())
    return None


def _names_features(table: Table) -> bool:
    return is_gene_column(table.names[0]) or bool(table.survey.words[:, 0].any()) or _is_axis(table)


def _is_axis(table: Table) -> bool:
    """Whether a first column of numbers evidently names the rows, as wavelengths do."""
    first, others = table.survey.values[:, 0], table.survey.values[:, 1:4].T
    in_order = is_scale(first) and not any(map(is_scale, others))
    if in_order and (len(first) >= 12 or AXIS.fullmatch(table.names[0])):
        return True
    return bool(in_order and np.ptp(np.diff(first)) < 0.2 * np.abs(np.diff(first)).mean())


def _transpose(
    table: Table,
    names_at: int | None,
    dropped: Sequence[int],
    annotations: Sequence[int],
    keeps_blank: bool,
) -> Table:
    width = len(table.header)
    require(120 * table.rows * width, "Transposing this table", "Save it as npy")
    columns = text_columns(table, range(width))
    excluded = {names_at, *dropped, *annotations}
    free = [i for i in range(width) if i not in excluded]
    samples, text = _samples_and_text(table, free, keeps_blank)
    sample_names = [table.names[i] for i in samples]

    features = _feature_names(columns, names_at)
    header = [*features, *_names_of_header_rows(table, names_at)]
    rows = [_sample_row(table, i, columns[i]) for i in samples]
    if table.named:
        header = ["sample" if "sample" not in header else "sample_id", *header]
        rows = [[name, *row] for name, row in zip(sample_names, rows, strict=True)]

    notes = [*table.notes, *_notes(table.names, text, dropped)]
    layout = Layout(header, True, 0, table.notation, np.ones(len(header), bool), notes)
    from_header = range(len(features) + 1, len(features) + 1 + len(table.more_header))
    return replace(
        grid_table(rows, sample_names, layout, "Sample"),
        optional=dict.fromkeys(from_header, Message("sources.reason_header", "part of the header")),
        index=[0] if table.named else [],
        decisions=table.decisions,
    )


def _samples_and_text(
    table: Table, free: Sequence[int], keeps_blank: bool
) -> tuple[list[int], list[int]]:
    """Return the free columns that are samples, and those that hold text."""
    survey = table.survey
    wordy: Any = survey.words.any(axis=0)
    is_sample = survey.numeric
    if not is_sample.any():  # every number may carry a sign or a unit, as 50% does
        is_sample = wordy & (survey.words == survey.number_like).all(axis=0)
    if keeps_blank:
        is_sample = is_sample | (~wordy & np.array([bool(name) for name in table.header]))
    samples = [i for i in free if is_sample[i]]
    if not samples:
        raise UserError("No column holds numbers, so data.transpose finds no samples.")
    return samples, [i for i in free if wordy[i] and not is_sample[i]]


def _feature_names(columns: Sequence[Any], names_at: int | None) -> list[str]:
    if names_at is None:
        return numbered("x", len(columns[0]))
    names = [(name or "").strip() for name in columns[names_at].to_pylist()]
    if len(set(names)) < len(names):
        text = "Some feature names are repeated or empty; the repeats are called NAME.1, NAME.2, …"
        warn(Message("sources.repeated_features", text))
    return names


def _names_of_header_rows(table: Table, names_at: int | None) -> list[str]:
    """Name the columns that the header's other rows become."""
    return [("" if names_at is None else row[names_at]) or "class" for row in table.more_header]


def _sample_row(table: Table, at: int, column: Any) -> list[str]:
    if at in table.typed:
        column = pc.replace_substring(column, ".", table.notation.decimal)
    return [cell or "" for cell in column.to_pylist()] + [row[at] for row in table.more_header]


def _notes(names: Sequence[str], text: Sequence[int], dropped: Sequence[int]) -> Iterator[str]:
    yield Message("sources.transposed", "transposed: the file's columns are the samples")
    if text:
        left_out = listing(names[i] for i in text)
        yield Message("sources.text_samples", "left out, as text: {left_out}", left_out=left_out)
    if dropped:
        template = "left out, as asked: {left_out}"
        left_out = listing(names[i] for i in dropped)
        yield Message("sources.dropped_samples", template, left_out=left_out)
