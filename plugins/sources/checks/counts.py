"""Counts of genes, whose rows differ first by how deeply they were sequenced."""

from dataclasses import replace

import numpy as np

from pcalab.api import Dataset, Message

from ..decisions import with_decisions
from ..formats.cells import are_whole
from .genes import are_genes
from .preview import MOST_CELLS, DataPreview

FEWEST_GENES = 20


def mark_counts(preview: DataPreview) -> Dataset:
    data = preview.data
    if data.quantity or not holds_counts(preview):
        return data
    decision = Message(
        "sources.gene_counts",
        "The values are counts of genes, so preprocess=auto takes the step counts "
        "(preprocess=standardize or none replaces it).",
    )
    return with_decisions(replace(data, quantity="counts"), decision)


def holds_counts(preview: DataPreview) -> bool:
    """Whole numbers from 0 up, under genes' names or where the file says that they are genes."""
    data = preview.data
    if data.levels or data.image_shape:
        return False
    is_declared = data.conventions.options.get("genes")
    if not (is_declared or (data.rows.width >= FEWEST_GENES and are_genes(data.features))):
        return False
    values = data.rows.head(500).data[:MOST_CELLS] if data.rows.sparse else preview.sample
    values = values[~np.isnan(values)]
    are_genotypes = not data.rows.sparse and values.max(initial=0) <= 2
    return bool(len(values) and values.min() >= 0 and are_whole(values) and not are_genotypes)
