"""Many runs as one table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..data.blocks import Array
from ..evaluation.metrics import Metric
from .chance import chance_metric
from .likeness import alike, differing_keys, heading_of, unit_of, what_differs
from .record import TEST, Goal, Record
from .repeats import Setting, named_apart, pooled, runs_of, spread

MOST_UNDECLARED = 4  # columns
CACHED = "* From the cache: the seconds are those of the solve that was reused."
SPREAD = "A row is one setting: the mean ± standard deviation of its seeds, and its first run's id."
SOLVE_TIME, FIT_TIME = "solver/seconds", "method/fit_seconds"
_HEADINGS = {"run_id": "run", "components": "kept", "angle": "angle °"}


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
        SOLVE_TIME: Metric("lower", "s", heading="solve s", column=False),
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
    """The sweep's goal, or without one, the headline metrics."""
    if goal := goal_of(records):
        return [goal.metric]
    return [name for name, metric in declarations(records).items() if metric.headline]


def is_tie(a: float, b: float) -> bool:
    """The same but for rounding, as two exact solvers' results are."""
    return math.isclose(a, b, rel_tol=1e-7)


def k_of(run: Record, name: str) -> float:
    """The number of components with which this metric was measured."""
    k = run.metrics.get(run.declared.get(name, Metric()).k_from, run.k)
    return int(k) if k == int(k) else round(k, 1)


def k_in_words(run: Record, name: str = "") -> str:
    asked = run.params.get("k", run.k)
    return f"k={k_of(run, name)}" + ("" if type(asked) is int else f" (from k={asked})")


def run_in_words(run: Record, among: Sequence[Record], name: str = "") -> str:
    """What sets it apart from the others. `name` is the metric that is spoken of."""
    keys = [key for key in varied_keys(among) if key != "k" and key in run.params]
    return " ".join([k_in_words(run, name), *(f"{x}={as_override(run.params[x])}" for x in keys)])


def main_metrics(records: Sequence[Record]) -> list[str]:
    """The declared columns, the first few metrics that nobody declared, the goal, and chance."""
    declared, every, goal = declarations(records), metric_names(records), goal_of(records)
    wanted = [name for name in every if name in declared and declared[name].column]
    wanted += [name for name in every if name not in declared and not name.startswith(TEST)][
        :MOST_UNDECLARED
    ]
    if compares_solvers(records):
        wanted += [name for name in ("solver/passes", "solver/residual") if name in every]
    if goal and goal.metric in every and goal.metric not in wanted:
        wanted.append(goal.metric)
    levels = [chance_metric(name) for name in judged_metrics(records)]
    return list(dict.fromkeys([*wanted, *(name for name in levels if name in every)]))


def table(records: Sequence[Record]) -> list[dict[str, Any]]:
    """One row for each run. `components` is the k that it kept."""
    records = aligned(records)
    keys, metrics = varied_keys(records), main_metrics(records)
    return [
        {
            "run_id": record.run_id,
            **{key: record.params.get(key) for key in keys},
            "components": record.k or None,
            **{name: record.metrics.get(name) for name in metrics},
            "cached": record.cached,
            "error": record.error,
        }
        for record in records
    ]


def summary(records: Sequence[Record]) -> list[dict[str, Any]]:
    """One row for each setting that finished: its runs, and each metric's mean and spread."""
    found = settings([record for record in records if not record.failed])
    keys, metrics = varied_keys(found), main_metrics(found)
    rows = []
    for one in found:
        row = {key: one.params.get(key) for key in keys}
        row |= {"runs": len(runs_of(one)), "components": one.k}
        for name in metrics:
            both = {name: one.metrics.get(name), f"{name}_std": spread(one, name)}
            row |= {key: math.nan if x is None else x for key, x in both.items()}
        rows.append(row)
    return rows


def _by_setting(
    found: Sequence[Record], rows: Sequence[dict[str, Any]]
) -> Sequence[dict[str, Any]]:
    """The runs' table with a row for each setting. Its angle is the largest of its runs'."""
    angles = {row["run_id"]: row.get("angle") for row in rows}
    keys, merged = varied_keys(found), []
    for one, row in zip(found, table(found), strict=True):
        front = {key: row[key] for key in ("run_id", *keys)}
        merged.append(front | {"seeds": len(runs_of(one))} | row)
        if "angle" in rows[0]:
            known = [x for run in runs_of(one) if (x := angles[run.run_id]) is not None]
            merged[-1]["angle"] = max(known, default=None)
    return merged


def as_text(rows: Sequence[dict[str, Any]], records: Sequence[Record]) -> list[list[str]]:
    """The table of these runs for people: headings, then rounded cells for each setting."""
    records = settings(records)
    if isinstance(records[0], Setting):
        rows = _by_setting(records, rows)
    keys, declared = varied_keys(records), declarations(records)
    columns = [name for name in rows[0] if name not in ("cached", "error")]
    if "k" in keys and all(row["components"] in (row["k"], None) for row in rows):
        columns.remove("components")
    headings = _HEADINGS | {name: x.heading for name, x in declared.items() if name not in keys}

    mixed = _mixed_columns(records)
    for name, sets in mixed.items():
        headings[name] = f"{heading_of(sets, name)} ({what_differs(sets, name)} differ)"

    def cell(name: str, row: dict[str, Any], record: Record) -> str:
        value = row[name]
        if name == "run_id":
            return (value or "-")[:8]
        if value is None:
            return "failed" if row["error"] and name not in keys else "-"
        is_count = isinstance(value, int) and not spread(record, name)
        if name in keys or name == "components" or is_count:
            return as_override(value)
        if name == "angle":
            return f"{value:.2f}"
        text = with_spread(record, name, declared.get(name, Metric()))
        for number, runs in enumerate(mixed.get(name, ()), 1):
            if any(run.params is record.params for run in runs):
                text += f" [{number}]"
        return f"{text}*" if name in (SOLVE_TIME, FIT_TIME) and row["cached"] else text

    cells = [
        [cell(name, row, record) for name in columns]
        for row, record in zip(rows, records, strict=True)
    ]
    return [[headings.get(name) or name for name in columns], *cells]


def _mixed_columns(records: Sequence[Record]) -> dict[str, list[list[Record]]]:
    records = aligned(records)
    every = {name: alike(records, name) for name in main_metrics(records)}
    return {name: sets for name, sets in every.items() if len(sets) > 1}


def unit_notes(records: Sequence[Record]) -> list[str]:
    """What ± means, and for each column that mixes units or totals, what its marks do."""
    notes = [SPREAD] if any(isinstance(one, Setting) for one in settings(records)) else []
    for name, sets in _mixed_columns(records).items():
        heading = heading_of(sets, name)
        marks = [f"[{i}] {set_in_words(runs, sets, name)}" for i, runs in enumerate(sets, 1)]
        notes.append(
            f"In the column {heading}, the {what_differs(sets, name)} differ, so compare only "
            f"values with the same mark: {'; '.join(marks)}."
        )
    return notes


def set_in_words(runs: Sequence[Record], sets: Sequence[Sequence[Record]], name: str) -> str:
    """What tells one set of like runs from the others."""
    params = runs[0].params
    keys = [key for key in differing_keys(sets, name) if key in params]
    words = [f"{key}={as_override(params[key])}" for key in keys]
    if len({unit_of(other[0], name) for other in sets}) > 1:
        words.insert(0, unit_of(runs[0], name) or "in a unit that was not recorded")
    return ", ".join(words) or "with the other options"


def rounded(value: float, metric: Metric) -> str:
    if metric.unit == "dB":
        value = round(value, 9) + 0.0  # a ratio of 1 but for rounding
    return format(value, {"share": ".1%", "s": ".2g"}.get(metric.unit, ".4g"))


def with_spread(setting: Record, name: str, metric: Metric) -> str:
    text, deviation = rounded(setting.metrics[name], metric), spread(setting, name)
    is_one_solve = setting.cached and name in (SOLVE_TIME, FIT_TIME) and not deviation
    if deviation is None or is_one_solve:
        return text
    return f"{text} ± {deviation:{'.1%' if metric.unit == 'share' else '.2g'}}"


class Subspace(NamedTuple):
    inputs: Sequence[str]  # the columns of the data
    features: Sequence[str]  # of the components; steps may have left some out
    components: Array


def angle_between(first: Subspace, second: Subspace) -> float | None:
    """The largest principal angle in degrees: 0 if one subspace lies inside the other."""
    if sorted(first.inputs) != sorted(second.inputs):
        return None
    places = {name: i for i, name in enumerate({*first.features, *second.features})}

    def padded(space: Subspace) -> Array:
        axes = np.zeros((len(places), len(space.components)))
        axes[[places[name] for name in space.features]] = space.components.T
        return axes

    return float(np.degrees(scipy.linalg.subspace_angles(padded(first), padded(second)).max()))


def as_override(value: Any) -> str:
    """A config value as one would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
