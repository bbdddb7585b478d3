"""The head that saves a vector index, so that new vectors can be encoded as the run measured."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Block, Codec, Fitted, State, dense

from .indexes import Index, Indexes
from .quantize import Quantizer


@dataclass(frozen=True)
class VectorIndex(Codec):
    """A row's first PCA scores or first coordinates, quantized and packed into bytes."""

    name = "vector_index"

    def code_size(self, state: State) -> int:
        return _quantizer(state).code_size

    def vectors(self, prepared: Block, state: State) -> Array:
        if "components" in state:
            return (dense(prepared) - state["mean"]) @ state["components"].T
        return dense(prepared)[:, : len(state["low"])]

    def pack(self, vectors: Array, state: State) -> Array:
        return _quantizer(state).pack(vectors)

    def unpack(self, codes: Array, state: State) -> Array:
        return _quantizer(state).unpack(codes)

    def rebuild(self, vectors: Array, state: State) -> Array:
        if "components" in state:
            return vectors @ state["components"] + state["mean"]
        rows = np.tile(state["mean"], (len(vectors), 1))
        rows[:, : vectors.shape[1]] = vectors
        return rows


def saved_index(indexes: Indexes, index: Index) -> Fitted[VectorIndex]:
    """Make the head from the projection and the quantizer with which `indexes` measures recall."""
    quantizer = indexes.quantizer(index)
    state = {
        "bits": np.array(quantizer.bits),
        "low": quantizer.low,
        "step": quantizer.step,
        "mean": indexes.pca.mean,
    }
    if index.pca:
        state["components"] = indexes.pca.components[: index.length]
    return Fitted(VectorIndex(), state)


def _quantizer(state: State) -> Quantizer:
    return Quantizer(int(state["bits"]), state["low"], state["step"])
