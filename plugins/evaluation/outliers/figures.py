"""The plot of each row's T² and Q against their limits."""

import numpy as np

from pcalab.api import MOST_POINTS, Array, Plot, Series, seeded_choice

from .control_chart import MEANING
from .screening import Screened

LEAST_NAMED, MOST_NAMED = 3, 10


def distance_plot(screened: Screened, ids: Array, seed: int) -> Plot:
    worst = screened.excess
    flagged = screened.flagged
    worst_few = np.argsort(-worst.max(axis=0))[: np.clip(len(flagged), LEAST_NAMED, MOST_NAMED)]
    ordinary = np.setdiff1d(
        np.union1d(seeded_choice(len(ids), MOST_POINTS, seed), worst_few), flagged
    )
    has_q = len(worst) == 2
    y = worst[1] if has_q else screened.positions + 1.0
    series = [
        Series(name, worst[0, rows], y[rows], "points", text=ids[rows])
        for name, rows in (("within the limits", ordinary), ("flagged", flagged[:MOST_POINTS]))
    ]
    series.append(Series("", worst[0, worst_few], y[worst_few], "names", text=ids[worst_few]))
    if has_q:
        series.append(Series("Q limit", [0, max(1, worst[0].max())], [1, 1], "dashes"))
    y_title = "Q ÷ its limit" if has_q else "Row"
    return Plot("Distances", "T² ÷ its limit", y_title, series, MEANING, marks={"T² limit": 1})
