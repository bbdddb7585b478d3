"""Scalar quantization rounds each coordinate to a few bits, as a vector index does."""

import numpy as np

from pcalab.api import Array

BITS = (16, 8, 4, 2, 1)
# These are the best uniform steps for a normal variable, in standard deviations (Max, 1960).
_STEPS = {1: 1.596, 2: 0.9957, 4: 0.3352, 8: 0.0308}


def most_bits(width: int, size: int) -> int:
    """Return the most bits per coordinate that fit a row into `size` bytes, or 0 if none fit."""
    return next((bits for bits in BITS if width * bits <= 8 * size), 0)


def quantized(x: Array, bits: int) -> Array:
    """Round the values to `bits` bits, and return the values that the codes stand for.

    The codes span each column's whole range or its central range, whichever has the smaller error.
    """
    top = 2**bits - 1
    low = x.min(axis=0)
    high = x.max(axis=0)
    whole = _rounded(x, low, (high - low) / top, top)
    if bits in _STEPS:
        step = _STEPS[bits] * x.std(axis=0)
        central = _rounded(x, x.mean(axis=0) - step * top / 2, step, top)
        better = np.square(central - x).sum(axis=0) < np.square(whole - x).sum(axis=0)
        whole[:, better] = central[:, better]
    return whole


def _rounded(x: Array, low: Array, step: Array, top: int) -> Array:
    codes = np.clip(np.round((x - low) / np.where(step > 0, step, 1)), 0, top)
    return low + step * codes
