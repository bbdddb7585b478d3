"""Columns with no value at all, as land has in a field of the sea."""

import numpy as np

from pcalab.api import Dataset, listing, plural

from ..decisions import AS_IT_STANDS, without_features
from .glance import Glance


def leave_out_empty_columns(glance: Glance) -> Dataset:
    data = glance.data
    if not np.isnan(glance.sample).all(axis=0).any():
        return data
    empty = [data.features[i] for i in np.flatnonzero(glance.moments.count == 0).tolist()]
    if not 0 < len(empty) < data.rows.width:
        return data
    line = f"Left out {plural(len(empty), 'column')} with no value: {listing(empty, 4)}"
    return without_features(data, empty, f"{line} ({AS_IT_STANDS} undoes this).")
