"""Tell measurements from classes."""

import numpy as np

from pcalab.api import Array


def is_continuous(distinct: Array, rows: int) -> bool:
    """Whether these distinct labels are measurements. A few doses or grades are classes."""
    try:
        values = np.array([name.replace(",", ".") for name in distinct], float)
    except ValueError:
        return False
    whole = bool(np.all(values == np.round(values)))
    if len(values) > max(5, rows / 2):
        return True
    # Class numbers run without many gaps; whole-number measurements are scattered.
    return len(values) > 20 and (not whole or len(values) > rows / 5 and np.ptp(values) > 2 * rows)
