"""Further scores, such as rotated factors, are the columns of heads that set `gives_scores`."""

import numpy as np

from ..data.blocks import Array, Block
from .contracts import Fitted
from .heads import Batch, Head
from .model import Model


def score_heads(model: Model) -> list[Fitted[Head]]:
    """Return the model's heads whose columns are further scores."""
    return [head for head in model.heads.values() if head.plugin.gives_scores]


def unit_batch(model: Model) -> Batch:
    """Return k rows whose scores are the identity matrix, on which a head shows its weights."""
    prepared = np.broadcast_to(model.mean, (model.k, len(model.mean)))
    return Batch(model, prepared, np.eye(model.k))


def all_score_names(model: Model) -> list[str]:
    """Return the names of the model's own scores, and then the names of its further scores."""
    if not (heads := score_heads(model)):
        return model.score_names
    return list(model.columns(unit_batch(model), heads))


def all_scores(model: Model, block: Block) -> Array:
    """Return the columns of `all_score_names`, with NaN for each row that gets no answer."""
    if not (heads := score_heads(model)):
        return model.usable_scores(block)
    columns = model.inputs.answer(block, lambda rows: model.columns(model.batch(rows), heads))
    return np.column_stack(list(columns.values()))
