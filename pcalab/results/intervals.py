"""How sure a score is, and the difference between two."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from ..evaluation.metrics import Metric
from .record import Record
from .repeats import runs_of, seeds_of


class Difference(NamedTuple):
    mean: float
    margin: float  # half of its 95% interval
    by_fold: bool

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > self.margin


def standard_error(setting: Record, name: str) -> float:
    """Of a score, from its folds. Repeats test no new rows, and so do not shrink it."""
    metric = setting.declared.get(name, Metric())
    if len(metric.by_fold) < 2:
        return 0.0
    return metric.standard_error(setting.metrics[name], _separate_folds(runs_of(setting), name))


def difference(first: Record, second: Record, name: str) -> Difference | None:
    """First minus second, paired by seed and fold, so that the luck they share drops out."""
    others = {_draw(run): run for run in runs_of(second) if name in run.metrics}
    ours = [run for run in runs_of(first) if name in run.metrics and _draw(run) in others]
    pairs = [(run, others[_draw(run)]) for run in ours]
    gaps = [a.metrics[name] - b.metrics[name] for a, b in pairs]
    # Seeds that deal the same folds add nothing.
    rounds = {_fold_gaps(a, b, name) for a, b in pairs}
    by_fold = bool(pairs) and all(len(one) > 1 for one in rounds)
    if by_fold:
        values = [gap for one in sorted(rounds) for gap in one]
        count, freedom = _separate_folds(ours, name), len(values) - len(rounds)
    elif gaps[1:]:
        values, count, freedom = gaps, len(gaps), len(gaps) - 1
    else:
        return None
    margin = scipy.special.stdtrit(freedom, 0.975) * np.std(values, ddof=1) / math.sqrt(count)
    return Difference(float(np.mean(gaps)), float(margin), by_fold)


def _draw(run: Record) -> str:
    """Runs that agree in this have the same folds."""
    splitting = sorted((key, x) for key, x in run.params.items() if key.startswith("cv."))
    return repr([run.fingerprint, seeds_of(run), splitting])


def _fold_gaps(first: Record, second: Record, name: str) -> tuple[float, ...]:
    a, b = (run.declared.get(name, Metric()) for run in (first, second))
    if len(a.by_fold) != len(b.by_fold) or a.fold_rows != b.fold_rows:
        return ()
    if a.pooled == "root_mean_square":
        total = first.metrics[name] + second.metrics[name] or 1
        return tuple((np.square(a.by_fold) - np.square(b.by_fold)) / total)
    return tuple(np.subtract(a.by_fold, b.by_fold))


def _separate_folds(runs: list[Record], name: str) -> float:
    """How many folds share no rows."""
    runs = [run for run in runs if name in run.declared]
    metric = runs[0].declared[name]
    repeats = (runs[0].repeats or runs[0].params.get("cv.repeats", 1)) if metric.refitted else 1
    return len({run.fingerprint for run in runs}) * max(1, len(metric.by_fold) / repeats)
