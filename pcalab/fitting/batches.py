"""Rows that come in batches, kept as a few rows with exactly the same scatter."""

from dataclasses import dataclass

import numpy as np

from ..data import blocks
from ..data.blocks import Array, Block
from ..data.matrix import Matrix
from ..data.rows import Rows


@dataclass(frozen=True)
class Batches:
    count: int
    shift: Array
    remainder: Array  # the mean less the shift, kept apart because their sum is rounded
    root: Array  # at most d rows, whose products are those of all the centred rows

    @classmethod
    def empty(cls, shift: Array) -> "Batches":
        return cls(0, shift, np.zeros(len(shift)), np.empty((0, len(shift))))

    def with_rows(self, block: Block, center: bool) -> "Batches":
        """Chan's update, on a QR factor, so that nothing is squared."""
        z, count = blocks.dense(block) - self.shift, self.count + block.shape[0]
        move = z.mean(axis=0) - self.remainder if center else np.zeros(len(self.shift))
        weight = np.sqrt(self.count / count)
        root = np.vstack([self.root, z - self.remainder - (1 - weight) * move])
        if len(root) > root.shape[1]:
            root = np.asarray(np.linalg.qr(root, mode="r"))
        return Batches(count, self.shift, self.remainder + move * len(z) / count, root)

    def matrix(self, center: bool, ddof: int, grain: float) -> Matrix:
        """One with the covariance of all the rows."""
        rows = np.vstack([self.root, np.zeros(len(self.shift))])  # a matrix needs two
        matrix = Matrix(Rows.of(rows, grain), center=False)
        matrix.divisor, matrix.max_rank = self.count - ddof, min(self.count - center, rows.shape[1])
        return matrix
