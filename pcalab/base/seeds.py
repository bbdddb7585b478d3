"""Seeded random numbers."""

import numpy as np


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """A generator for one purpose.

    Users make their data with `default_rng(0)` too. Noise or a split drawn from that same stream
    would be a copy of the data, not independent of it.
    """
    return np.random.default_rng([seed, *purpose.encode()])


def seeded_choice(count: int, size: int, seed: int) -> np.ndarray:
    """`size` of the positions below `count` (or all of them), in order."""
    return np.sort(random_stream(seed, "rows").choice(count, min(size, count), replace=False))
