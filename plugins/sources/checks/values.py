"""The checks on a data set's numbers, in their order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pcalab.api import Dataset

from ..options import FileOptions
from .counts import mark_counts
from .empty_columns import leave_out_empty_columns
from .gap_codes import blank_gap_codes
from .key_columns import leave_out_class_codes, leave_out_years
from .outcome_copies import leave_out_outcome_copies
from .preview import DataPreview
from .saved_scores import leave_out_saved_scores
from .spectra import mark_spectra
from .square import refuse_square_matrix
from .summary_columns import leave_out_summary_columns
from .summary_rows import leave_out_summary_rows

Check = Callable[[DataPreview], Dataset]


def check_values(data: Dataset, options: FileOptions) -> Dataset:
    """A later file gets no guesses of its own: it is read as the training file was."""
    if options.guesses:
        checks = _checks(data, options)
    elif options.guess and options.training.is_same_file and _are_measured(data):
        checks = [leave_out_summary_rows]
    else:
        return data
    preview = DataPreview(data, options)
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        for check in checks:
            preview = preview.after(check(preview))
    return preview.data if options.guesses else replace(preview.data, conventions=data.conventions)


def _checks(data: Dataset, options: FileOptions) -> list[Check]:
    first: list[Check] = [] if options.columns else [leave_out_outcome_copies]
    if not _are_measured(data):
        return [*first, mark_counts]
    on_columns: list[Check] = [
        leave_out_empty_columns,
        leave_out_saved_scores,
        leave_out_years,
        leave_out_class_codes,
        leave_out_summary_columns,
    ]
    return [
        refuse_square_matrix,
        blank_gap_codes,
        *first,
        *([] if options.columns else on_columns),
        leave_out_summary_rows,
        mark_counts,
        mark_spectra,
    ]


def _are_measured(data: Dataset) -> bool:
    """Sparse matrices, pixels and categories hold no totals and no codes."""
    has_numbers = len(data.levels) < data.rows.width
    are_pixels = data.rows.dtype == np.uint8 or (data.image_shape and data.rows.dtype.kind != "f")
    return has_numbers and not (data.rows.sparse or are_pixels or data.rowless)
