"""Number the rows on a figure's axis in the same way as the findings and tables do."""

import numpy as np

from pcalab.api import Array, Dataset

MOST_DIGITS = 9  # A stored figure keeps this many digits.


def row_numbers(data: Dataset, positions: Array) -> Array:
    """Return the rows' ids if they are whole numbers in order, and otherwise their row numbers.

    Args:
        data: The rows, which may be a part of the data that was read, such as the test rows.
        positions: Increasing positions in `data`.
    """
    names = data.row_names(positions)
    if all(name.isdecimal() and len(name) <= MOST_DIGITS for name in names):
        numbers = names.astype(int)
        steps = np.diff(numbers)
        if (steps > 0).all() or (steps < 0).all():
            return numbers
    return data.as_read(positions) + 1
