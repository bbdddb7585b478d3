"""Which runs measure a metric alike: in one unit, and as a share of one total."""

import json
from collections.abc import Sequence
from typing import Any

from ..evaluation.metrics import Metric
from .record import Record


def alike(records: Sequence[Record], name: str) -> list[list[Record]]:
    """The runs that have this metric, in sets within which its values can be compared."""
    sets: dict[tuple[str, str], list[Record]] = {}
    for run in records:
        if name in run.metrics:
            settings = json.dumps(deciding_params(run, name), sort_keys=True)
            sets.setdefault((unit_of(run, name), settings), []).append(run)
    return list(sets.values())


def unit_of(run: Record, name: str) -> str:
    return run.declared.get(name, Metric()).unit


def heading_of(sets: Sequence[Sequence[Record]], name: str) -> str:
    """One that is true of every set."""
    headings = (runs[0].declared.get(name, Metric()).heading or name for runs in sets)
    return " or ".join(dict.fromkeys(headings))


def what_differs(sets: Sequence[Sequence[Record]], name: str) -> str:
    return "totals" if all(unit_of(runs[0], name) == "share" for runs in sets) else "units"


def differing_keys(sets: Sequence[Sequence[Record]], name: str) -> list[str]:
    """The params that set them apart, without options that only some have."""
    each = [deciding_params(runs[0], name) for runs in sets]
    keys = dict.fromkeys(key for params in each for key in params)
    return [key for key in keys if len({repr(x[key]) for x in each if key in x}) > 1]


def deciding_params(run: Record, name: str) -> dict[str, Any]:
    """Those that the metric depends on, and the options of the plugins that they name."""
    metric = run.declared.get(name, Metric())
    owners = list(metric.depends_on or _undeclared_keys(name, metric))
    named: list[Any] = [run.params[key] for key in owners if key in run.params]
    for value in named:
        owners.extend(map(str, value if isinstance(value, list) else [value]))
    return {
        key: value
        for key, value in run.params.items()
        if key.partition(".")[0] in owners and not key.endswith(".seed")
    }


def _undeclared_keys(name: str, metric: Metric) -> list[str]:
    """`depends_on` for runs that were stored without it."""
    if name.startswith("variance/retained"):
        return ["preprocess", "center", "missing"]
    if not name.startswith("reconstruction/"):
        return []
    if not metric.unit:
        return ["preprocess"]
    _, after, steps = metric.unit.partition("the units after ")
    return steps.split(" and ") if after else []
