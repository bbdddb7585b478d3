"""What many runs are compared by: the keys that vary and the metrics, and the words for each."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..base.messages import Message, join_messages, percent
from ..evaluation.metrics import Metric
from .chance import chance_metric
from .goal import TEST, Goal
from .likeness import differing_keys, unit_of
from .record import FIT_TIME, SOLVE_TIME, Record, metric_of
from .repeats import named_apart, pooled, spread

MOST_UNDECLARED = 4  # columns


def varied_keys(records: Sequence[Record]) -> list[str]:
    """The keys that were swept or that differ, apart from options that only some runs have."""
    swept = [key for record in records for key in record.varied]
    keys = dict.fromkeys([*swept, *(key for record in records for key in record.params)])
    return [key for key in keys if _differs(records, key, key in swept)]


def _differs(records: Sequence[Record], key: str, swept: bool) -> bool:
    if swept:
        return len({repr(record.params.get(key)) for record in records}) > 1
    if key.endswith(".seed") and _differs(records, "seed", False):
        return False  # it only follows the run's seed
    params = [record.params for record in records if not record.failed]
    one_source = len({one.get("data") for one in params}) == 1
    if not (one_source and key.startswith("data.")):
        params = [one for one in params if key in one]
    return len({repr(one.get(key)) for one in params}) > 1


def declarations(records: Sequence[Record]) -> dict[str, Metric]:
    """Of every metric that some run declares. The last run's word counts."""
    return {name: metric for record in records for name, metric in record.declared.items()}


def by_data(runs: Sequence[Record]) -> list[list[Record]]:
    """Group runs by their data set."""
    groups: dict[str | None, list[Record]] = {}
    for run in runs:
        groups.setdefault(run.fingerprint, []).append(run)
    return list(groups.values())


def lines_of(runs: Sequence[Record]) -> list[list[Record]]:
    """Group the runs that differ only in k, as the lines of a chart against k do."""
    groups: dict[str, list[Record]] = {}
    for run in runs:
        groups.setdefault(json.dumps(run.params | {"k": None}, sort_keys=True), []).append(run)
    return list(groups.values())


def aligned(records: Sequence[Record]) -> Sequence[Record]:
    """So that methods can be ranked: a run of plain PCA gets PCA's value as its method's."""
    for name, metric in declarations(records).items():
        if metric.stands_for:
            records = [_with_stand_in(record, name, metric) for record in records]
    if any(FIT_TIME in record.metrics for record in records):
        records = [_with_own_time(record) for record in records]
    return named_apart(records)


def settings(records: Sequence[Record]) -> Sequence[Record]:
    """What a sweep compares: its runs, with those that differ only by seed as one."""
    return pooled(aligned(records))


def _with_own_time(record: Record) -> Record:
    """One column of time: the method's fit, which for plain PCA is the solve."""
    seconds = record.metrics.get(FIT_TIME, record.metrics.get(SOLVE_TIME))
    if seconds is None:
        return record
    declared = {
        FIT_TIME: Metric("lower", "s", heading="fit s", title="fit time"),
        SOLVE_TIME: replace(metric_of(record, SOLVE_TIME), column=False),
    }
    return replace(
        record,
        metrics={**record.metrics, FIT_TIME: seconds},
        declared=record.declared | declared,
        cached=record.cached and seconds == record.metrics.get(SOLVE_TIME),
    )


def compares_solvers(records: Sequence[Record]) -> bool:
    owners = {"solver", *(record.params.get("solver") for record in records)}
    keys = [key for key in varied_keys(records) if not key.endswith(".seed")]
    return any(key.partition(".")[0] in owners for key in keys)


def _with_stand_in(record: Record, name: str, metric: Metric) -> Record:
    if (other := record.declared.get(metric.stands_for)) is None:
        return record
    own = replace(metric, by_fold=other.by_fold, fold_rows=other.fold_rows, chance_p=other.chance_p)
    declared = {name: own, **record.declared, metric.stands_for: replace(other, headline=False)}
    metrics = {**record.metrics, name: record.metrics.get(name, record.metrics[metric.stands_for])}
    return replace(record, metrics=metrics, declared=declared)


def deleted_runs(records: Sequence[Record]) -> int:
    """How many runs were deleted from their sweep; of several sweeps, from the worst hit."""
    return max((record.deleted or 0 for record in records), default=0)


def metric_names(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.metrics))


def goal_of(records: Sequence[Record]) -> Goal | None:
    """The goal that all the finished runs share, if there is one."""
    goals = {record.goal for record in records if not record.failed}
    return goals.pop() if len(goals) == 1 else None


def judged_metrics(records: Sequence[Record]) -> list[str]:
    """Return the metrics that the sweep's goal judges by, or else the headline metrics."""
    goal = goal_of(records) or Goal()
    headlines = [name for name, metric in declarations(records).items() if metric.headline]
    return goal.ranked or list(goal.compare or goal.named or headlines)


def is_tie(a: float, b: float) -> bool:
    """The same but for rounding, as two exact solvers' results are."""
    return math.isclose(a, b, rel_tol=1e-7)


def is_constant(runs: Sequence[Record], name: str) -> bool:
    """Return whether all the runs that have a metric agree on its value."""
    values = [run.metrics[name] for run in runs if name in run.metrics]
    return all(is_tie(value, values[0]) for value in values)


def k_of(run: Record, name: str) -> float:
    """The number of components with which this metric was measured."""
    k = run.metrics.get(metric_of(run, name).k_from, run.k)
    return int(k) if k == int(k) else round(k, 1)


def k_in_words(run: Record, name: str = "") -> str:
    asked = run.params.get("k", run.k)
    return f"k={k_of(run, name)}" + ("" if type(asked) is int else f" (from k={asked})")


def main_metrics(records: Sequence[Record]) -> list[str]:
    """The declared columns, the first few metrics that nobody declared, the goal, and chance."""
    declared, every, goal = declarations(records), metric_names(records), goal_of(records)
    wanted = [name for name in every if name in declared and declared[name].column]
    wanted += [name for name in every if name not in declared and not name.startswith(TEST)][
        :MOST_UNDECLARED
    ]
    if compares_solvers(records):
        wanted += [name for name in ("solver/passes", "solver/residual") if name in every]
    if goal:
        wanted += [name for name in goal.named if name in every]
    levels = [chance_metric(name) for name in judged_metrics(records)]
    return list(dict.fromkeys([*wanted, *(name for name in levels if name in every)]))


def set_in_words(runs: Sequence[Record], sets: Sequence[Sequence[Record]], name: str) -> str:
    """What tells one set of like runs from the others."""
    params = runs[0].params
    keys = [key for key in differing_keys(sets, name) if key in params]
    words = [f"{key}={as_override(params[key])}" for key in keys]
    if not words:
        words = [unit_of(runs[0], name) or Message("wording.other_runs", "the other runs")]
    return join_messages(words)


def rounded(value: float, metric: Metric) -> str:
    if metric.unit == "dB":
        value = round(value, 9) + 0.0  # a ratio of 1 but for rounding
    if metric.unit == "share":
        return percent(value)
    return format(value, ".2g" if metric.unit == "s" else ".4g")


def is_reused_time(run: Record, name: str) -> bool:
    """Return whether a metric is the time of a solve that an earlier job made."""
    return run.cached and name in (SOLVE_TIME, FIT_TIME) and not metric_of(run, name).readings


def with_spread(setting: Record, name: str, metric: Metric) -> str:
    text, deviation = rounded(setting.metrics[name], metric), spread(setting, name)
    if deviation is None or (is_reused_time(setting, name) and not deviation):
        return text
    return f"{text} ± {deviation:{'.1%' if metric.unit == 'share' else '.2g'}}"


def as_override(value: Any) -> str:
    """A config value as one would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
