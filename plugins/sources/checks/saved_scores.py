"""What SPSS saves beside the data: factor scores, z-scores, clusters and its filter."""

import re

import numpy as np

from pcalab.api import Dataset, Message, listing

from ..decisions import KEEPS_IT, with_undo, without_features
from .preview import DataPreview

_SAVED = re.compile(r"(?i:FAC\d+_\d+|ZSCO?\d+)|QCL_\d+|CLU\d+_\d+|Dis\d+_\d+|MAH_\d+|filter_\$")


def leave_out_saved_scores(preview: DataPreview) -> Dataset:
    places = {name: at for at, name in enumerate(preview.names)}
    saved = [
        name for name in places if _SAVED.fullmatch(name) or _is_z_score(preview, name, places)
    ]
    if not saved or len(places) - len(saved) < 2:  # then the scores are the data
        return preview.data
    template = "Left out what SPSS saved from an earlier analysis: {names}"
    action = Message("sources.saved_scores", template, names=listing(saved, 5))
    return without_features(preview.data, saved, with_undo(action, KEEPS_IT))


def _is_z_score(preview: DataPreview, name: str, places: dict[str, int]) -> bool:
    """`Zheight` beside `height`, and in step with it."""
    if name[:1] != "Z" or name[1:] not in places:
        return False
    pair = preview.sample[:, [places[name], places[name[1:]]]]
    pair = pair[np.isfinite(pair).all(axis=1)]
    return len(pair) > 3 and bool(np.corrcoef(pair.T)[0, 1] > 0.9999)
