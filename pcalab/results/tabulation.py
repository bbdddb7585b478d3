"""Many runs as one table: its values, its rounded cells, and its notes."""

import math
from collections.abc import Sequence
from typing import Any

from ..evaluation.metrics import Metric
from .comparison import (
    aligned,
    as_override,
    declarations,
    main_metrics,
    set_in_words,
    settings,
    varied_keys,
    with_spread,
)
from .likeness import alike, heading_of, what_differs
from .record import FIT_TIME, SOLVE_TIME, Record
from .repeats import Setting, runs_of, spread

CACHED = "* From the cache: the seconds are those of the solve that was reused."
SPREAD = "A row is one setting: the mean ± standard deviation of its seeds, and its first run's id."
_HEADINGS = {"run_id": "run", "components": "kept", "angle": "angle °"}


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
