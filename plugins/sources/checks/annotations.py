"""Columns of numbers that describe the features of a transposed table, and are no samples."""

import re
from collections.abc import Sequence

import numpy as np

from pcalab.api import UserError, listing

from ..decisions import NO_GUESSING, format_option
from ..formats.cells import are_whole
from ..formats.table import Table
from ..options import FileOptions

_AXIS = r"wave ?(length|number)s?|(raman|chemical)[ _.]?shift|nm|cm-1|波长|波数|拉曼位移"
_UNIT = r"( ?[(（\[/_].*)?"
AXIS = re.compile(rf"(?i)({_AXIS}){_UNIT}")
ABOUT_FEATURES = re.compile(
    r"(?i)(.*[ _.])?(start|end|stop|length|width|chr(om(osome)?)?|pos(ition)?|strand|entrez.*|gc|"
    r"gc[ _.]?content|gene_?(id|length)|m/?z|rt|retention[ _.]time|mass|mw|ppm|[pq].?val(ue)?|padj|"
    rf"fdr|log2?(fc|foldchange)|lfcse|basemean|{_AXIS}|起始.*|终止.*|.*长度|染色体|保留时间|分子量)"
    r"( ?[(（\[].*)?"
)


def annotation_columns(table: Table, columns: Sequence[int], options: FileOptions) -> list[int]:
    """Return the columns named like annotations. An odd column with another name is an error."""
    if not options.guess:
        return []
    named = [i for i in columns if ABOUT_FEATURES.fullmatch(table.names[i])]
    samples = [i for i in columns if i not in named]
    # `day1_start` and `day1_end` are samples: annotations stand before them all, or after.
    if len(samples) < 2:
        return []
    named = [i for i in named if not samples[0] < i < samples[-1]]
    if options.guesses and len(samples) > 2 and (odd := _unlike_samples(table, samples)):
        raise UserError(
            f"The numbers in {listing(odd)} are unlike the other samples'. If they describe the "
            f"features, add {format_option('drop_rows', [*options.drop_rows, *odd])}. If the first "
            f"names them, add {format_option('id', odd[0])}. If they are samples, "
            f"add {NO_GUESSING}."
        )
    return named


def _unlike_samples(table: Table, samples: list[int]) -> list[str]:
    """Leading columns that are far larger than the rest, or serial numbers among fractions."""
    values = np.nan_to_num(table.survey.values[:, samples[:200]])
    sizes = np.abs(values).mean(axis=0)
    are_fractions = np.mean(values[:, -2:] % 1 > 0) > 0.5
    odd = []
    for at in range(min(5, len(sizes) // 2) if len(values) >= 6 else 0):
        are_serial = are_whole(values[:, at]) and len(np.unique(values[:, at])) == len(values)
        if not (sizes[at] > 100 * np.median(sizes) > 0 or (are_serial and are_fractions)):
            break
        odd.append(table.names[samples[at]])
    return odd
