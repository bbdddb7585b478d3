"""A saved linear classifier: logistic regression or LDA."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, State, Symbol

from .class_head import Classes


@dataclass(frozen=True)
class Softmax(Classes):
    """A class and its probabilities, from log-odds that are weighted sums."""

    name = "softmax"

    def support(self, x: Array, state: State) -> Array:
        return np.exp(x - x.max(axis=1, keepdims=True))

    def express_support(self, x: Symbol, state: State) -> Symbol:
        return (x - x.max()).exp()
