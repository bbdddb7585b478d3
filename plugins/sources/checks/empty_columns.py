"""Columns with no value at all, as land has in a field of the sea."""

import numpy as np

from pcalab.api import Dataset, Message, listing

from ..decisions import with_undo, without_features
from .preview import DataPreview


def leave_out_empty_columns(preview: DataPreview) -> Dataset:
    data = preview.data
    if not np.isnan(preview.sample).all(axis=0).any():
        return data
    empty = [data.features[i] for i in np.flatnonzero(preview.moments.count == 0).tolist()]
    if not 0 < len(empty) < data.rows.width:
        return data
    action = Message(
        "sources.empty_columns",
        "Left out {count:,} column{count:plural} with no value: {names}",
        count=len(empty),
        names=listing(empty, 4),
    )
    undo = Message("sources.undo_this", "(data.guess=false undoes this).")
    return without_features(data, empty, with_undo(action, undo))
