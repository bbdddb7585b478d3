"""A table whose samples are its columns, though the user has not said so."""

import re
from collections.abc import Sequence

import numpy as np

from pcalab.api import UserError, as_text, listing, match_names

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


def why_samples_are_columns(table: Table, options: FileOptions, joined: Sequence[str]) -> str:
    """The decision's line, or "". `joined` are the cells of a file of labels."""
    reason = _evidence(table, options, joined)
    undo = "(data.transpose=false keeps the rows as samples)"
    return reason and f"Took the columns as the samples, since {reason} {undo}."


def _evidence(table: Table, options: FileOptions, joined: Sequence[str]) -> str:
    survey, names = table.survey, table.names
    roles = [name for role, name in options.named().items() if role != "id"]
    naming = [0, *(i for i in range(1, min(3, len(names))) if not survey.numeric[i])]
    given = [*roles, *options.supplementary, *options.categorical]
    names_a_column = any(at is not None for at in match_names(given, names))
    if options.columns or options.categorical or names_a_column or not table.named:
        return ""
    if options.id and match_names([options.id], names)[0] not in naming:
        return ""
    cells = {i: [cell.strip() for cell in as_text(survey.text(i))] for i in naming}
    if roles and not joined and None not in match_names(roles, cells[0][:5]):
        return f"{roles[0]} is a row"

    numeric = [i for i in np.flatnonzero(survey.numeric).tolist() if i]
    samples = [i for i in numeric if not ABOUT_FEATURES.fullmatch(names[i])]
    known = set(joined)
    if len(samples) < max(3, len(numeric) / 3) or any(
        len(known & set(x)) > 2 for x in cells.values()
    ):
        return ""
    if sum(names[i] in known for i in samples) > 0.8 * len(samples):
        return "data.labels names them"
    if not _share_a_scale(table, samples):
        return ""
    if table.rows >= FEWEST_POINTS and AXIS.fullmatch(names[0]) and is_scale(survey.values[:, 0]):
        return f"{names[0]} is the axis of spectra"

    distinct = [i for i in naming if len(set(cells[i])) > max(15, len(cells[i]) / 2)]
    if not distinct:
        return ""
    is_tall = table.rows >= 2 * len(samples)
    if any(are_genes(cells[i]) or (is_tall and is_gene_column(names[i])) for i in distinct):
        return "the rows are genes"
    if np.mean([bool(_ACCESSION.match(names[i])) for i in samples]) > 0.7:
        return "they are named by samples' accessions"
    are_samples = np.mean([bool(_SAMPLE.match(names[i])) for i in samples]) > 0.7
    are_features = any(_FEATURE_COLUMN.fullmatch(names[i]) for i in distinct)
    if is_tall and are_samples and are_features:
        return "they are named like samples, and the rows like features"
    if is_tall and are_samples and table.rows >= 100 and not survey.numeric[0]:
        raise UserError(
            f"The columns ({listing((names[i] for i in samples), 3)}) are named like samples. If "
            "they are the samples, add data.transpose=true. If the rows are, add "
            "data.transpose=false."
        )
    return ""


def _share_a_scale(table: Table, columns: list[int]) -> bool:
    """Samples do. The properties of genes, such as a length and a p-value, do not."""
    sizes = np.ma.masked_invalid(np.abs(table.survey.values[:, columns])).mean(axis=0).filled(0)
    typical = np.median(sizes)
    return bool(np.mean((sizes > typical / 10) & (sizes < typical * 10)) > 0.7)
