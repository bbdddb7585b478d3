"""Detect that a table's samples are its columns, though the user has not said so."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pcalab.api import Message, UserError, as_text, listing, match_names

from ..decisions import with_undo
from ..formats.header import is_scale
from ..formats.table import Table
from ..options import FileOptions
from .annotations import ABOUT_FEATURES, AXIS
from .genes import are_genes, is_gene_column
from .spectra import FEWEST_POINTS

_ACCESSION = re.compile(r"GSM\d|[SED]RR\d|TCGA-|GTEX-")
_SAMPLE = re.compile(
    r"(?i)(sample|ctr?l|control|trt|treat(ed)?|wt|ko|tumou?r|normal|.*rep|"
    r"样[本品]|对照|处理)[ _.-]?\d"
)
_FEATURE_COLUMN = re.compile(
    r"(?i)(feature|protein|peptide|metabolite|compound|lipid|taxon|symbol|蛋白|代谢物).{0,12}"
)


def why_samples_are_columns(table: Table, options: FileOptions, labelled: Sequence[str]) -> str:
    """Return the decision to transpose the table, or "" if the rows are the samples.

    `labelled` holds the cells of a file of labels that could name samples.
    """
    reason = _evidence(table, options, set(labelled))
    if reason is None:
        return ""
    template = "Took the columns as the samples, since {reason}"
    return with_undo(
        Message("sources.took_columns", template, reason=reason),
        Message("sources.undo_transpose", "(data.transpose=false keeps the rows as samples)."),
    )


def _evidence(table: Table, options: FileOptions, labelled: set[str]) -> Message | None:
    naming = _naming_columns(table)
    if not table.named or _options_name_columns(table, options, naming):
        return None
    row_names = {i: _stripped_cells(table, i) for i in naming}
    if not labelled and (reason := _evidence_of_roles(options, row_names[0])):
        return reason

    samples = _possible_samples(table)
    if not samples or _labels_name_rows(labelled, row_names):
        return None
    if sum(table.names[i] in labelled for i in samples) > 0.8 * len(samples):
        return Message("sources.labels_name_columns", "data.labels names them")
    if not _share_a_scale(table, samples):
        return None
    return _evidence_of_spectra(table) or _evidence_of_names(table, samples, row_names)


def _naming_columns(table: Table) -> list[int]:
    """Return the columns that could name the rows: the first, and text in the next two."""
    following = range(1, min(3, len(table.names)))
    return [0, *(i for i in following if not table.survey.numeric[i])]


def _stripped_cells(table: Table, column: int) -> list[str]:
    return [cell.strip() for cell in as_text(table.survey.text(column))]


def _role_names(options: FileOptions) -> list[str]:
    return [name for role, name in options.role_columns().items() if role != "id"]


def _options_name_columns(table: Table, options: FileOptions, naming: Sequence[int]) -> bool:
    """Check whether the options treat the columns as variables, which settles the question."""
    if options.columns or options.categorical:
        return True
    variables = [*_role_names(options), *options.supplementary]
    if any(at is not None for at in match_names(variables, table.names)):
        return True
    return bool(options.id and match_names([options.id], table.names)[0] not in naming)


def _possible_samples(table: Table) -> list[int]:
    """Return the numeric columns that could be samples, or no column if they are too few."""
    numeric = [i for i in np.flatnonzero(table.survey.numeric).tolist() if i]
    samples = [i for i in numeric if not ABOUT_FEATURES.fullmatch(table.names[i])]
    return samples if len(samples) >= max(3, len(numeric) / 3) else []


def _labels_name_rows(labelled: set[str], row_names: Mapping[int, list[str]]) -> bool:
    return any(len(labelled.intersection(names)) > 2 for names in row_names.values())


def _evidence_of_roles(options: FileOptions, first_column: Sequence[str]) -> Message | None:
    roles = _role_names(options)
    if roles and None not in match_names(roles, first_column[:5]):
        return Message("sources.role_is_row", "{name} is a row", name=roles[0])
    return None


def _evidence_of_spectra(table: Table) -> Message | None:
    name = table.names[0]
    if table.rows >= FEWEST_POINTS and AXIS.fullmatch(name) and is_scale(table.survey.values[:, 0]):
        return Message("sources.axis_in_rows", "{name} is the axis of spectra", name=name)
    return None


def _evidence_of_names(
    table: Table, samples: Sequence[int], row_names: Mapping[int, list[str]]
) -> Message | None:
    # These are the columns, by header, in which most rows have a name of their own.
    distinct = {table.names[i]: names for i, names in row_names.items() if _mostly_differ(names)}
    if not distinct:
        return None
    headers = [table.names[i] for i in samples]
    is_tall = table.rows >= 2 * len(samples)
    if _rows_are_genes(distinct, is_tall):
        return Message("sources.genes_in_rows", "the rows are genes")
    if _most_match(_ACCESSION, headers):
        return Message("sources.accessions", "they are named by samples' accessions")
    if not (is_tall and _most_match(_SAMPLE, headers)):
        return None
    if any(map(_FEATURE_COLUMN.fullmatch, distinct)):
        template = "they are named like samples, and the rows like features"
        return Message("sources.named_like_samples", template)
    if table.rows >= 100 and not table.survey.numeric[0]:
        raise UserError(
            f"The columns ({listing(headers, 3)}) are named like samples. If "
            "they are the samples, add data.transpose=true. If the rows are, add "
            "data.transpose=false."
        )
    return None


def _mostly_differ(names: Sequence[str]) -> bool:
    return len(set(names)) > max(15, len(names) / 2)


def _rows_are_genes(row_names: Mapping[str, list[str]], is_tall: bool) -> bool:
    has_gene_header = is_tall and any(map(is_gene_column, row_names))
    return has_gene_header or any(map(are_genes, row_names.values()))


def _most_match(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return bool(np.mean([bool(pattern.match(name)) for name in names]) > 0.7)


def _share_a_scale(table: Table, columns: list[int]) -> bool:
    """Samples share a scale. The properties of genes, such as a length and a p-value, do not."""
    sizes = np.ma.masked_invalid(np.abs(table.survey.values[:, columns])).mean(axis=0).filled(0)
    typical = np.median(sizes)
    return bool(np.mean((sizes > typical / 10) & (sizes < typical * 10)) > 0.7)
