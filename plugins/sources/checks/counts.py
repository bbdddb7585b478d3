"""Counts of genes, whose rows differ first by how deeply they were sequenced."""

from dataclasses import replace

import numpy as np

from pcalab.api import Dataset

from ..decisions import decided
from ..formats.cells import are_whole
from .genes import are_genes
from .glance import MOST_CELLS, Glance

FEWEST_GENES = 20


def mark_counts(glance: Glance) -> Dataset:
    data = glance.data
    if data.quantity or not holds_counts(glance):
        return data
    line = (
        "The values are counts of genes, so preprocess=auto takes the step counts "
        "(preprocess=standardize or none replaces it)."
    )
    return decided(replace(data, quantity="counts"), line)


def holds_counts(glance: Glance) -> bool:
    """Whole numbers from 0 up, under genes' names or where the file says that they are genes."""
    data = glance.data
    if data.levels or data.image_shape:
        return False
    is_declared = data.conventions.options.get("genes")
    if not (is_declared or (data.rows.width >= FEWEST_GENES and are_genes(data.features))):
        return False
    values = data.rows.head(500).data[:MOST_CELLS] if data.rows.sparse else glance.sample
    values = values[~np.isnan(values)]
    are_genotypes = not data.rows.sparse and values.max(initial=0) <= 2
    return bool(len(values) and values.min() >= 0 and are_whole(values) and not are_genotypes)
