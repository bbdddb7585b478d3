"""One run in a few lines, for a terminal or a notebook."""

from itertools import accumulate

from ..base.names import title
from .record import Record

MOST_LINES = 8  # of the variance table
VARIANCE_HEADER = ["Component", "Variance", "Share", "Cumulative"]


def variance_rows(record: Record) -> list[list[str]]:
    ratios = record.explained_variance_ratio
    values = zip(record.explained_variance, ratios, accumulate(ratios), strict=True)
    rows = [
        [f"{record.prefix}{i}", f"{variance:#.4g}".rstrip("."), f"{ratio:.1%}", f"{total:.1%}"]
        for i, (variance, ratio, total) in enumerate(values, 1)
    ]
    if len(rows) > MOST_LINES:
        rows[MOST_LINES - 2 : -1] = [["…", "", "", ""]]
    return rows


def findings_by_title(record: Record) -> list[tuple[str, list[str]]]:
    return [(title(section.name), section.findings) for section in record.sections]
