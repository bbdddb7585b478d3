"""Choose the rows that are drawn, and gather all that a figure may show of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..base.resources import fits
from ..base.seeds import seeded_choice
from ..data import blocks
from ..data.blocks import Array, Block
from ..data.dataset import SPLITS, Dataset
from ..fitting.model import Model
from .colouring import columns_of, with_found
from .drivers import drivers_of
from .figures import MOST_POINTS, prominent
from .space import Points

MOST_ADDED = 200  # flagged rows, and as many supplementary ones


@dataclass(frozen=True)
class Subject:
    data: Dataset
    model: Model
    variances: Array | None  # of the preprocessed features, if the model is a centred PCA
    flagged: Array  # positions in the data, the furthest out first
    seed: int
    roles: Mapping[str, str]  # the names of the columns `groups` and `split`, where they have any
    columns: Mapping[str, Array] = field(default_factory=dict)  # the evaluators', for every row
    leading: Model | None = None  # `model` with a few components past k
    correlations: Array | None = None  # k × d: shown as the loadings of a curved method


def points_of(
    subject: Subject, count: int, most_cells: int, all_weights: bool
) -> tuple[Dataset, Points]:
    """A seeded sample of the rows, and beside it those that the user will look for."""
    data, model = subject.data, subject.model
    sample, added = seeded_choice(len(data), MOST_POINTS, subject.seed), [subject.flagged]
    if data.has("supplementary"):
        added.append(np.flatnonzero(data.split == "supplementary"))
    which = np.unique(np.concatenate([sample, *(x[:MOST_ADDED] for x in added)]))
    drawn = data.take(which) if len(which) < len(data) else data
    if fits((4 if drawn.rows.remote else 16) * drawn.rows.held_bytes):
        drawn = drawn.sample(len(drawn))  # in memory, for the passes that follow

    rows, shown = drawn.rows, _colouring_features(drawn, model, most_cells)
    step = rows.step(dense=not model.keeps_sparse)
    seen = partial(_scores_and_values, model, count, shown)
    scores, values = zip(*rows.each(seen, step), strict=True)

    typical = np.isin(which, sample)
    marks = {"flagged": np.searchsorted(which, subject.flagged[np.isin(subject.flagged, which)])}
    if drawn.split is not None:
        typical &= drawn.split == "train"
        marks |= {split: np.flatnonzero(drawn.split == split) for split in SPLITS[1:]}
    own = columns_of(drawn, subject.roles)
    columns = with_found(own, {name: x[which] for name, x in subject.columns.items()})
    has_role = data.labels is not None or data.targets is not None
    first_choices = [name for name in columns if has_role or name not in own]
    return drawn, Points(
        names=[name[:80] for name in data.row_names(which)],
        scores=np.concatenate(scores),
        total=len(data),
        undrawn=_undrawn(data, which, most_cells // 10),
        note=_note(subject, len(sample), len(which) - len(sample)),
        columns=columns,
        colour=next(iter(first_choices), ""),
        marks={name: x.tolist() for name, x in marks.items() if len(x)},
        typical=typical.tolist(),
        features=[data.features[i] for i in shown.tolist()],
        **_from_0_to_1(np.concatenate(values)),
        **drivers_of(drawn, model, most_cells, all_weights),
    )


def _undrawn(data: Dataset, drawn: Array, most: int) -> list[str] | None:
    if len(data) > most:
        return None
    return [name[:80] for name in data.row_names(np.setdiff1d(np.arange(len(data)), drawn))]


def _scores_and_values(
    model: Model, count: int, shown: Array, start: int, block: Block
) -> tuple[Array, Array]:
    return model.project(model.prepare(block))[:, :count], blocks.dense(block[:, shown])


def _colouring_features(data: Dataset, model: Model, most_cells: int) -> Array:
    """All the numbers if there is room, and else the most prominent. No pixel or indicator."""
    if data.image_shape:
        return np.arange(0)
    numbers = len(data.features) - len(data.levels)
    room = most_cells if len(data) * numbers <= most_cells else most_cells // 4
    return prominent(model.at_inputs(model.components[:3])[:, :numbers].T, room // len(data))


def _from_0_to_1(cells: Array) -> dict[str, Any]:
    """So that float32 holds a column that lies far from zero, or is far smaller than another."""
    lows = np.nan_to_num(np.fmin.reduce(cells))
    spans = np.nan_to_num(np.fmax.reduce(cells)) - lows
    values = (cells - lows) / np.where(spans, spans, 1)
    return {"values": values, "lows": lows.tolist(), "spans": spans.tolist()}


def _note(subject: Subject, sampled: int, added: int) -> str:
    notes = []
    if sampled + added < len(subject.data):
        more = f", and {added:,} more that are marked" if added else ""
        notes.append(f"A seeded sample of {sampled:,} of the {len(subject.data):,} rows{more}.")
    if subject.model.whiten != "none":
        notes.append("The scores are shown before whitening.")
    if subject.model.method.plugin.supervised:
        notes.append(
            "The axes were fitted to the training rows' outcomes, and would separate those even "
            "in pure noise. Judge them by held-out rows."
        )
    return " ".join(notes)
