"""`pcalab.inspect`: read the data as a run would, and report on it without fitting anything."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base import resources
from ..base.errors import UserError, collect_warnings, plural
from ..base.remote import locate
from ..config.settings import Settings
from ..data.blocks import dense
from ..data.checking import OpenQuestions
from ..data.dataset import Dataset
from ..data.decisions import Decision, merge_keys
from ..data.gaps import count_gaps
from ..data.moments import Extremes
from ..data.profile import Profile
from ..data.roles import columns_of
from ..data.table import Column
from ..registry.options import defaults, values_of
from .analysis import settings_for
from .run.experiment import read_data
from .run.python_data import PythonData

_HEADINGS = {"applied": "Decided", "doubt": "Doubt", "warning": "Warning", "stop": "Stops"}


@dataclass(frozen=True, repr=False)
class Inspection:
    """How a run would read some data.

    Attributes:
        summary: A line with the data's name and size.
        columns: Each column's name, kind, role, range and count of missing values. The figures are
            of the training rows.
        decisions: Every decision, doubt and stop, with its evidence.
        notes: Remarks on how the file was read.
        config: The `data.` keys that repeat the decisions without any guessing.
    """

    summary: str
    columns: Sequence[Column]
    decisions: Sequence[Decision]
    notes: Sequence[str]
    config: Mapping[str, Any]

    @property
    def stops(self) -> bool:
        """Whether a run would stop with a question."""
        return any(decision.status == "stop" for decision in self.decisions)

    def to_dict(self) -> dict[str, Any]:
        """Return everything as plain values, as `pcalab inspect --json` prints them."""
        shown = ("name", "kind", "role", "reason", "low", "high", "missing")
        fields = ("status", "message", "evidence", "keys", "remedy")
        return {
            "summary": self.summary,
            "stops": self.stops,
            "columns": [{key: getattr(column, key) for key in shown} for column in self.columns],
            "decisions": [{key: getattr(x, key) for key in fields} for x in self.decisions],
            "notes": list(self.notes),
            "config": dict(self.config),
        }

    def table(self) -> list[list[str]]:
        """Return a header and a row for each column, as text."""
        rows = [["column", "kind", "role", "range", "missing"]]
        for column in self.columns:
            span = "" if column.low is None else f"{column.low:.6g} to {column.high:.6g}"
            missing = "" if column.missing is None else f"{column.missing:,}"
            rows.append([column.name, column.kind, column.role, span, missing])
        return rows

    def findings(self) -> list[tuple[str, list[str]]]:
        """Return the notes and then the decisions, each as a heading and its lines."""
        blocks = [("Read", list(self.notes))] if self.notes else []
        for status, heading in _HEADINGS.items():
            for decision in (x for x in self.decisions if x.status == status):
                is_done = status == "applied"
                lines = [decision.message + "." * is_done, decision.evidence]
                lines += [] if is_done else [decision.remedy]
                blocks.append((heading, [line for line in lines if line.strip()]))
        return blocks

    def __repr__(self) -> str:
        rows = self.table() if self.columns else []
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = [self.summary, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
        lines += [f"{heading}: {' '.join(own)}" for heading, own in self.findings()]
        return "\n".join(lines)


def inspect(data: Any, *, plugins: Sequence[str] = (), **keys: Any) -> Inspection:
    """Show how a run would read some data, without fitting or logging anything.

    Args:
        data: A frame, an array, a sparse matrix, a path, or the name of a built-in data set.
        plugins: The paths of plugin files to load.
        **keys: The keys on reading that `analyze` takes, such as `label="species"`.

    Returns:
        The columns, the decisions and the doubts. A question that would stop a run is among the
        decisions, and raises no error.
    """
    settings, given = settings_for(data, plugins, keys)
    with (
        collect_warnings() as warnings,
        resources.using(memory=settings.memory or resources.budget()),
        settings.host.at_work(),
    ):
        loaded, decisions = _read(settings, given)
        columns = _measured_columns(loaded) if loaded else []
    said = {decision.message for decision in decisions}
    decisions += [Decision(text, status="warning") for text in warnings if text not in said]
    config = _config(settings, decisions)
    decisions = [x for x in decisions if x.evidence or not x.is_quiet]
    if loaded is None:
        return Inspection("The data cannot be read yet.", [], decisions, [], config)
    size = f"{plural(len(loaded), 'row')} × {plural(loaded.rows.width, 'feature')}"
    return Inspection(f"{loaded.name}: {size}", columns, decisions, loaded.notes, config)


def _read(settings: Settings, given: PythonData | None) -> tuple[Dataset | None, list[Decision]]:
    data = None
    try:
        data = read_data(settings, given)
        count_gaps(data)  # which refuses an infinite value
    except OpenQuestions as error:
        data = error.data
    except UserError as error:
        path = values_of(settings.source).get("path")
        if path and not locate(os.fspath(path)).exists():
            raise
        return data, [*(data.decisions if data else ()), Decision(str(error), status="stop")]
    return data, list(data.decisions)


def _measured_columns(data: Dataset) -> list[Column]:
    profile = Profile(data, {}, {})
    train = profile.data
    missing = (len(train) - profile.moments.count).tolist()
    lows, highs = _extremes(profile).tolist()
    positions = {name: at for at, name in enumerate(profile.names)}
    roles = {
        "id": train.ids,
        "label": train.labels,
        "groups": train.groups,
        "target": train.targets,
        "split": train.split,
        "weights": train.weights,
    }
    columns = []
    for column in columns_of(data):
        low, high, count = column.low, column.high, column.missing
        cells = roles.get(
            column.role, {**train.annotations, **train.supplementary}.get(column.name)
        )
        if (at := positions.get(column.name)) is not None:
            low, high, count = lows[at], highs[at], missing[at]
        elif column.name in data.levels:
            levels = np.array(data.levels[column.name], object)
            count = int((levels[profile.values([column.name])[:, 0].astype(int)] == "").sum())
        elif cells is not None and (column.kind == "number" or not cells.dtype.hasobject):
            values = data.conventions.notation.numbers(cells)
            low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
            count = int(np.isnan(values).sum())
        elif cells is not None:
            counts = Counter(cells)
            count = sum(
                n
                for cell, n in counts.items()
                if len(cell) < 8 and not data.conventions.notation.level(cell)
            )
        if low is None or high is None or not np.isfinite([low, high]).all():
            low = high = None
        columns.append(column._replace(low=low, high=high, missing=count))
    return columns


def _extremes(profile: Profile) -> Any:
    if not profile.rows.sparse:
        return profile.extremes
    return profile.rows.reduce(_sparse_extremes).ends


def _sparse_extremes(block: Any) -> Extremes:
    return Extremes(
        np.array([dense(x).ravel() for x in (block.nanmin(axis=0), block.nanmax(axis=0))])
    )


def _config(settings: Settings, decisions: Sequence[Decision]) -> dict[str, Any]:
    """Return the user's keys with those of the decisions."""
    usual = defaults(type(settings.source))
    keys = {key: x for key, x in values_of(settings.source).items() if x != usual[key]}
    for decision in decisions:
        if decision.status == "applied":
            keys = merge_keys(keys, {key: x for key, x in decision.keys.items() if key in usual})
    return {"name": settings.source.name, **keys, "guess": False}
