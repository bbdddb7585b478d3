"""Scalar quantization rounds each coordinate to a few bits, as a vector index does."""

from collections.abc import Iterator

import numpy as np

from pcalab.api import Array, Rows, slices

CACHED_CELLS = 2**16
MANY_CELLS = 10**6
BITS = (16, 8, 4, 2, 1)
# These are the best uniform steps for a normal variable, in standard deviations (Max, 1960).
_STEPS = {1: 1.596, 2: 0.9957, 4: 0.3352, 8: 0.0308}


def most_bits(width: int, size: int) -> int:
    """Return the most bits per coordinate that fit a row into `size` bytes, or 0 if none fit."""
    return next((bits for bits in BITS if width * bits <= 8 * size), 0)


def quantized(x: Array, bits: int) -> Array:
    """Round the values to `bits` bits, and return the values that the codes stand for."""
    return np.concatenate(list(Quantizer(x).blocks(bits, x.shape[1])))


class Quantizer:
    """Rounds the columns of one matrix.

    The codes span each column's whole range or its central range, whichever has the smaller error.
    """

    def __init__(self, x: Array):
        self._x = self._coarse = x
        self._rows = Rows.of(x)
        # For codes of up to 8 bits, float32 rounds far less than the codes do, in half the time.
        low, high = self._rows.extremes
        size = np.maximum(-low, high).max()
        if x.size > MANY_CELLS and 1e-10 < size < min(1e10, 10 * np.median(high - low)):
            self._coarse = x.astype(np.float32)
        self._grids: dict[int, tuple[Array, Array]] = {}

    def blocks(self, bits: int, length: int) -> Iterator[Array]:
        """Return an iterator over the rounded values of the first `length` columns, in blocks."""
        if bits not in self._grids:
            self._grids[bits] = self._grid(bits)
        x = self._coarse if bits <= 8 else self._x
        low, step = (values[:length] for values in self._grids[bits])
        pieces = slices(x[:, :length], max(1, 16 * CACHED_CELLS // length))
        return (_rounded(piece, low, step, 2**bits - 1) for piece in pieces)

    def _grid(self, bits: int) -> tuple[Array, Array]:
        """Return each column's lowest code, and the step between its codes."""
        rows = self._rows
        top = 2**bits - 1
        low, high = rows.extremes
        step = (high - low) / top
        if bits not in _STEPS:
            return low, step
        central_step = _STEPS[bits] * rows.moments.std(ddof=0)
        central_low = rows.moments.mean - central_step * top / 2

        def errors(block: Array, low: Array, step: Array) -> Array:
            misfit = _rounded(block, low, step, top)
            misfit -= block
            return np.einsum("ij,ij->j", misfit, misfit)

        def gain(block: Array) -> Array:
            return errors(block, low, step) - errors(block, central_low, central_step)

        is_central = Rows.of(self._coarse).reduce(gain, step=2 * CACHED_CELLS // rows.width + 1) > 0
        return np.where(is_central, central_low, low), np.where(is_central, central_step, step)


def _rounded(x: Array, low: Array, step: Array, top: int) -> Array:
    low = low.astype(x.dtype)
    step = step.astype(x.dtype)
    codes = x - low
    codes /= np.where(step > 0, step, 1)
    np.clip(np.rint(codes, out=codes), 0, top, out=codes)
    codes *= step
    codes += low
    return codes
