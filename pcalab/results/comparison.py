"""Many runs as one table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import subspace_angles

from ..data.blocks import Array
from ..evaluation.metrics import Metric
from .chance import chance_metric
from .likeness import alike, differing_keys, heading_of, unit_of, what_differs
from .record import TEST, Goal, Record

MOST_UNDECLARED = 4  # columns
CACHED = "* From the cache: the seconds are those of the solve that was reused."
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
    return records


def _with_stand_in(record: Record, name: str, metric: Metric) -> Record:
    if (other := record.declared.get(metric.stands_for)) is None:
        return record
    own = replace(metric, by_fold=other.by_fold, fold_rows=other.fold_rows, chance_p=other.chance_p)
    declared = {name: own, **record.declared, metric.stands_for: replace(other, headline=False)}
    metrics = {**record.metrics, name: record.metrics.get(name, record.metrics[metric.stands_for])}
    return replace(record, metrics=metrics, declared=declared)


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


def as_text(rows: Sequence[dict[str, Any]], records: Sequence[Record]) -> list[list[str]]:
    """The table of these runs for people: headings, then rounded cells."""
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
        if name in keys or isinstance(value, int):
            return as_override(value)
        if name == "angle":
            return f"{value:.2f}"
        text = rounded(value, declared.get(name, Metric()))
        for number, runs in enumerate(mixed.get(name, ()), 1):
            if any(run.params is record.params for run in runs):
                text += f" [{number}]"
        return f"{text}*" if name == "solver/seconds" and row["cached"] else text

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
    """For each column that mixes units or totals: what the marks in its cells stand for."""
    notes = []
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

    return float(np.degrees(subspace_angles(padded(first), padded(second)).max()))


def as_override(value: Any) -> str:
    """A config value as one would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
