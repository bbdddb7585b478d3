"""What many runs say: the winner, and the smallest k that cannot be told from it."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..base.errors import UserError, plural, unknown
from ..base.names import natural
from ..evaluation.intervals import corrected_interval
from ..evaluation.metrics import Metric
from .comparison import (
    aligned,
    declarations,
    goal_of,
    is_tie,
    judged_metrics,
    k_of,
    metric_names,
    rounded,
    run_in_words,
)
from .record import TEST, Record

MOST_NAMED = 4  # of the runs that tie
_ENDS = {"higher": "highest", "lower": "lowest"}
_OPTIMISTIC = (
    "The best of many runs is an optimistic estimate: it was chosen on the same folds that score "
    "it. Confirm it on new data."
)


def unknown_goal(records: Sequence[Record], metric: str | None) -> UserError | None:
    """The error for a `sweep.metric` that none of these runs has."""
    names = metric_names(records)
    if metric is None or metric in names or not names:
        return None
    return unknown("sweep.metric", metric, names)


def answer(records: Sequence[Record]) -> list[str]:
    """Sentences on the sweep's goal, or without one, on each headline metric."""
    lines, held_out = [], False
    for name, metric, runs, search in _questions(records):
        found = _of_search(runs, name, metric, search) if search else _of_grid(runs, name, metric)
        lines += found
        held_out |= bool(found and metric.by_fold)
    return [*lines, _OPTIMISTIC] if held_out else lines


def winners(records: Sequence[Record]) -> list[list[Record]]:
    """By the answer's first metric: the best of each set of runs that are ranked together."""
    for name, metric, runs, search in _questions(records):
        if search:
            return [[_first_best(runs, name, search)]]
        if metric.better:
            return [_best(x, name, metric.better) for x in _groups(runs, name).values() if x[1:]]
    return []


def _questions(records: Sequence[Record]) -> Iterator[tuple[str, Metric, list[Record], str | None]]:
    """Each judged metric, the runs that have it, and the end that a search sought."""
    finished = aligned([record for record in records if not record.failed])
    declared, goal = declarations(finished), goal_of(finished)
    for name in judged_metrics(finished):
        if runs := [run for run in finished if name in run.metrics]:
            yield name, declared.get(name, Metric()), runs, goal.search if goal else None


def _first_best(runs: Sequence[Record], name: str, end: str) -> Record:
    """The trial that the sweeper itself reports: the first to reach the best value."""
    return min(runs, key=lambda run: _loss(run, name, end))


def _best(runs: Sequence[Record], name: str, end: str) -> list[Record]:
    """All that tie, the smallest k first, whatever the order in which they ran."""
    value = _first_best(runs, name, end).metrics[name]
    tied = [run for run in runs if is_tie(run.metrics[name], value)]
    return sorted(tied, key=lambda run: (k_of(run, name), natural(json.dumps(run.params))))


def _groups(runs: Sequence[Record], name: str) -> dict[Any, list[Record]]:
    """Runs are ranked only against those on the same data, and in the same unit."""
    groups: dict[Any, list[Record]] = {}
    for run in runs:
        groups.setdefault((run.fingerprint, _declared(run, name).unit), []).append(run)
    return groups


def _of_search(runs: Sequence[Record], name: str, metric: Metric, end: str) -> list[str]:
    best = _first_best(runs, name, end)
    line = f"The search's {_ENDS[end]} {name} is {_value(best, name)}, with "
    line += f"{run_in_words(best, runs, name)}."
    if others := [run for run in _best(runs, name, end) if run.params != best.params]:
        line += f" That is a tie with {_in_words(others, runs, name)}."
    if metric.better in (end, None):
        return [line]
    fix = "maximize" if metric.better == "higher" else "minimize"
    return [
        line,
        f"That is the worst, as {metric.better} is better. Set hydra.sweeper.direction={fix}.",
    ]


def _of_grid(runs: Sequence[Record], name: str, metric: Metric) -> list[str]:
    groups, several = _groups(runs, name), len({run.fingerprint for run in runs}) > 1
    title = metric.title or metric.heading or name
    lines = []
    for group in [group for group in groups.values() if len(group) > 1]:
        start = f"On {group[0].data_name}, the" if several else "The"
        for end in [metric.better] if metric.better else _ENDS:
            best, *others = tied = _best(group, name, end)
            word = "best" if metric.better else _ENDS[end]
            line = f"{start} {word} {title} is {_value(best, name)}, "
            line += f"{'a tie of' if others else 'with'} {_in_words(tied, group, name)}."
            if metric.better and metric.by_fold and len({run.k for run in group}) > 1:
                good = [run for run in group if run is best or _as_good(run, best, name)]
                least = min(run.k for run in good)
                enough = _best([run for run in good if run.k == least], name, end)
                line += (
                    f" The smallest k whose {title} cannot be told from the best is "
                    f"{_in_words(enough, group, name)} ({_value(enough[0], name)})."
                )
            if TEST + name in best.metrics:
                which = "first of those" if others else "best run"
                line += f" On the test rows, the {which} gets {_value(best, TEST + name)}."
            lines.append(line)
    if len({unit for _, unit in groups}) > 1:
        lines.append(f"Runs that measure {title} in different units are not ranked together.")
    return lines


def _declared(run: Record, name: str) -> Metric:
    return run.declared.get(name, Metric())


def _loss(run: Record, name: str, better: str) -> float:
    return -run.metrics[name] if better == "higher" else run.metrics[name]


def _value(run: Record, name: str) -> str:
    metric = _declared(run, name)
    text = rounded(run.metrics[name], metric)
    return text if metric.unit in ("", "share") else f"{text} {metric.unit}"


def _in_words(runs: Sequence[Record], among: Sequence[Record], name: str) -> str:
    names = list(dict.fromkeys(run_in_words(run, among, name) for run in runs[:MOST_NAMED]))
    if len(runs) > MOST_NAMED:
        names.append(plural(len(runs) - MOST_NAMED, "more run"))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _as_good(run: Record, best: Record, name: str) -> bool:
    """Whether the 95% interval of the difference includes zero."""
    (ours, sizes), (theirs, best_sizes) = _losses(run, name), _losses(best, name)
    if not len(ours) or not len(theirs):
        return False
    repeats = best.params.get("cv.repeats", 1)
    ratio, rows = 1 / max(len(best_sizes) / repeats - 1, 1), best_sizes.sum() / repeats
    if not _declared(best, name).refitted:
        ratio, rows = 0, best_sizes.sum()
    gap = np.average(ours, weights=sizes) - np.average(theirs, weights=best_sizes)
    least_variance = 0.0
    if _declared(best, name).pooled == "hits":
        # A few noisy folds can hide a plain gap. The rows bound its variance from above, since two
        # runs can disagree on no more rows than they get wrong; the same correction then applies.
        wrong = 2 - best.metrics[name] - run.metrics[name]
        if gap > 1.96 * math.sqrt((2 + ratio) * wrong / rows):
            return False
        least_variance = max(gap, 0) / rows  # at least this share of the rows came out differently
    if _declared(best, name).pooled == "root_mean_square":
        # Likewise: two runs' errors vary no more than if they had nothing in common.
        spread = math.hypot(best.metrics[name], run.metrics[name]) / math.sqrt(2 * rows)
        if gap > 1.96 * math.sqrt(1 + ratio) * spread:
            return False
    if _cut(run) == _cut(best) and np.array_equal(sizes, best_sizes):
        paired = corrected_interval(ours - theirs, sizes, ratio, least_variance)
        return paired.low <= 1e-12 * np.abs(theirs).max()
    both = (corrected_interval(*folds, ratio) for folds in ((ours, sizes), (theirs, best_sizes)))
    return gap <= math.hypot(*(interval.high - interval.mean for interval in both))


def _losses(run: Record, name: str) -> tuple[Any, Any]:
    """For each fold: a value that pools as a mean and is better when lower, and its weight."""
    metric = _declared(run, name)
    values = np.array(metric.by_fold)
    if metric.pooled == "root_mean_square":
        pooled = run.metrics[name] or 1
        values = (values**2 / pooled + run.metrics[name]) / 2  # its linear part, in its own units
    sizes = np.array(metric.fold_rows) if metric.fold_rows else np.ones(len(values))
    return -values if metric.better == "higher" else values, sizes


def _cut(run: Record) -> dict[str, Any]:
    """The params that decide the folds."""
    return {key: x for key, x in run.params.items() if key == "seed" or key.startswith("cv.")}
