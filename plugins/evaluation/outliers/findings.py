"""The sentences that say which rows are outliers, and why."""

from collections.abc import Mapping

import numpy as np

from pcalab.api import Array, Message, Model, join_messages

from .drivers import describe_drivers
from .screening import Screened

MOST_NAMED = 3


def count_outside(flagged: int, rows: int, limits: Mapping[str, float], rate: float) -> str:
    """Say how many rows lie outside the limits, and how many chance alone would put there."""
    outside = f"T² > {limits['t2']:.4g}"
    if "q" in limits:
        outside = Message("outliers.either", "T² > {t2:.4g} or Q > {q:.4g}", **limits)
    expected = rate * rows
    sentence = Message(
        "outliers.outside",
        "Outside the limits ({limits}): {flagged:,} of {rows:,} rows, where chance alone gives "
        "about {expected}.",
        limits=outside,
        flagged=flagged,
        rows=rows,
        expected=f"{expected:.2g}" if expected < 10 else f"{expected:,.0f}",
    )
    if "q" in limits:
        return sentence
    no_q = Message("outliers.no_q", "There is no Q, as the components leave nothing over.")
    return join_messages([sentence, no_q])


def furthest_rows(screened: Screened, ids: Array, model: Model) -> Message:
    """Name the rows that lie furthest out, with their drivers if the rows are flagged."""
    if not len(screened.flagged):
        names = ", ".join(ids[np.argsort(-screened.worst)[:MOST_NAMED]])
        template = "Furthest out, though within the limits: {rows}."
        return Message("outliers.furthest_within", template, rows=names)
    rows = []
    for row in screened.flagged[:MOST_NAMED]:
        drivers = describe_drivers(model, screened.drivers[:, row])
        rows.append(Message("outliers.driven_by", "{id} ({drivers})", id=ids[row], drivers=drivers))
    return Message("outliers.furthest", "Furthest out: {rows}.", rows=join_messages(rows, ", "))


def alarms_in_time(screened: Screened, ids: Array, in_time: slice) -> Message:
    """Say where the first alarm is, and how long the longest run of alarms is."""
    alarms = np.sort(screened.flagged)[in_time]
    first = ids[alarms[0]]
    breaks = np.flatnonzero(np.abs(np.diff(screened.positions[alarms])) > 1) + 1
    run = max(np.split(alarms, breaks), key=len)
    if len(run) == 1:
        template = "The first alarm is at row {first}; no two alarms follow each other."
        return Message("outliers.single_alarms", template, first=first)
    return Message(
        "outliers.run_of_alarms",
        "The first alarm is at row {first}; the longest run has {rows:,} rows, from {start} to "
        "{end}.",
        first=first,
        rows=len(run),
        start=ids[run[0]],
        end=ids[run[-1]],
    )
