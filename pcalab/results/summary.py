"""One run in a few lines, for a terminal or a notebook."""

from itertools import accumulate

from ..base.names import title
from .record import Record
from .shares import is_centred, is_recovered, total_in_words

MOST_LINES, MOST_FURTHER = 6, 3  # of the variance table: kept components, and those past k
VARIANCE_HEADER = ["Component", "Variance", "Share", "Cumulative", ""]


def variance_header(record: Record) -> list[str]:
    component, size, share, *others = VARIANCE_HEADER
    if not is_centred(record):
        size = "Mean square"
    if is_recovered(record):
        size += " recovered"
    if record.selected or not is_centred(record):
        share += f" of {total_in_words(record)}"
    return [component, size, share, *others]


def variance_rows(record: Record) -> list[list[str]]:
    """Few enough for a screen."""
    rows = all_variance_rows(record)[: record.k + MOST_FURTHER]
    if record.k > MOST_LINES:
        rows[MOST_LINES - 2 : record.k - 1] = [["…", "", "", "", ""]]
    return rows


def all_variance_rows(record: Record) -> list[list[str]]:
    variances = record.explained_variance + record.further_variance
    total = record.explained_variance[0] / record.explained_variance_ratio[0]
    return [
        [
            f"{record.prefix}{i}",
            f"{variance:#.4g}".rstrip("."),
            f"{variance / total:.1%}",
            f"{so_far / total:.1%}",
            "" if i <= record.k else "not kept",
        ]
        for i, (variance, so_far) in enumerate(
            zip(variances, accumulate(variances), strict=True), 1
        )
    ]


def findings_by_title(record: Record) -> list[tuple[str, list[str]]]:
    """Each sentence once, under the first evaluator that said it; and then the next steps."""
    blocks, said = [], set[str]()
    for section in record.sections:
        lines = [line for line in section.findings if line not in said]
        said.update(lines)
        blocks.append((title(section.name), [" ".join(line.splitlines()) for line in lines]))
    return [*blocks, ("Next", record.next_steps)]
