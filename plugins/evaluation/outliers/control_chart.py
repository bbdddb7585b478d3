"""The control chart: T² and Q against time, with the alarms marked."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from pcalab.api import MOST_POINTS, Array, Dataset, Plot, Series, outline

_UNITS = {"Days": 86_400, "Hours": 3600, "Minutes": 60, "Seconds": 1}
PROBES = 20
MEANING = "T² is how far out a row lies along the components, and Q how far it lies off them."


def peaks(excess: Array) -> Array:
    """The rows that a chart can show, among them the worst of each stretch."""
    return outline(excess.max(axis=0), MOST_POINTS)


def control_chart(data: Dataset, positions: Array, excess: Array) -> Plot:
    """`excess` has T² and perhaps Q over their limits, with a column for each of the positions."""
    shown = peaks(excess)
    positions, excess = positions[shown], np.maximum(excess[:, shown], 1e-3)
    title, times = time_axis(data, positions) or ("Row", positions + 1)
    names = data.row_names(positions)
    series = [Series(name, times, y) for name, y in zip(("T²", "Q"), excess, strict=False)]
    worst = excess.max(axis=0)
    alarms = worst > 1
    if alarms.any():
        series.append(Series("alarm", times[alarms], worst[alarms], "points", text=names[alarms]))
    series.append(Series("limit", times[[0, -1]], [1, 1], "dashes"))
    return Plot("Control chart", title, "Distance ÷ its limit", series, MEANING, log_y=True)


def time_axis(data: Dataset, positions: Array) -> tuple[str, Array] | None:
    """The title and the values of a column of rising dates or times, if there is one."""
    for values in (data.ids, *data.annotations.values()):
        if values is None or not _rising_dates(values[positions[:PROBES]]):
            continue
        if dates := _rising_dates(values[positions]):
            seconds = np.array([(date - dates[0]).total_seconds() for date in dates])
            unit = next((x for x, size in _UNITS.items() if seconds[-1] >= 3 * size), "Seconds")
            return f"{unit} from {values[positions[0]]}", seconds / _UNITS[unit]
    return None


def _rising_dates(cells: Sequence[str] | Array) -> list[datetime]:
    try:
        dates = [datetime.fromisoformat(cell.replace("/", "-")) for cell in cells]
        return dates if dates == sorted(dates) and dates[0] < dates[-1] else []
    except (ValueError, TypeError):
        return []
