"""Random directions: the floor that a method should beat."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Block, Message, State, Whole, random_stream

from .linear import LinearMethod


@dataclass(frozen=True)
class RandomProjection(LinearMethod):
    """k orthonormal directions drawn at random."""

    name = "random_projection"
    prefix = "RP"
    phrase = Message(
        "random_projection.phrase", "A Gaussian random projection (Bingham and Mannila, 2001)"
    )
    seed: Whole = 0

    def fit(self, rows: Block, k: int) -> State:
        drawn = random_stream(self.seed, self.name).standard_normal((rows.shape[1], k))
        return {"mean": rows.mean(axis=0), "components": np.linalg.qr(drawn)[0].T}
