"""What the heads that predict a class share: their input, and the columns that they give."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pcalab.api import Array, Batch, Head, State, Symbol, natural, slices

BLOCK_CELLS = 2**21
TRUTHS = ({"False", "True"}, {"false", "true"}, {"FALSE", "TRUE"})


@dataclass(frozen=True)
class Classes(Head):
    """Gives the class with the most support, and each class's share of the support.

    Its input is the scores, or the centred features, @ `projection` + `offset`. `names` holds the
    classes as text, and `classes` as they are predicted.
    """

    flag = "predict"
    has_probabilities: ClassVar[bool] = True
    column: str = "predicted"
    of_scores: bool = True

    @abstractmethod
    def support(self, x: Array, state: State) -> Array:
        """A column for each class, with no negative value."""

    @abstractmethod
    def express_support(self, x: Symbol, state: State) -> Symbol:
        """`support`, done to a symbol."""

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        if self.of_scores:
            x = batch.scores @ state["projection"]
        else:
            x = batch.model.axes.along(batch.prepared, state["projection"])
        widest = max(max(value.shape, default=1) for value in state.values())
        parts = slices(x + state["offset"], max(1, BLOCK_CELLS // widest))
        support = np.concatenate([self.support(part, state) for part in parts])
        columns = {self.column: state["classes"][support.argmax(axis=1)]}
        shares = support / support.sum(axis=1, keepdims=True)
        return columns | {name: shares[:, i] for name, i in self._probabilities(state).items()}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        x = batch.scores if self.of_scores else batch.prepared - batch.model.mean
        support = self.express_support(x @ state["projection"] + state["offset"], state)
        best = support.best(state["classes"])
        columns = {self.column: best > 0 if state["classes"].dtype == bool else best}
        shares = support / support.sum()
        places = self._probabilities(state)
        return columns | {name: shares.columns([i]) for name, i in places.items()}

    def _probabilities(self, state: State) -> dict[str, int]:
        """The name of each column of probabilities, and the place of its class."""
        names = state["names"].tolist() if self.has_probabilities else []
        order = sorted(range(len(names)), key=lambda i: natural(names[i]))
        return {f"probability_{names[i]}": i for i in order}


def class_state(names: Sequence[str]) -> dict[str, Any]:
    """Classes that are all plain whole numbers, or true and false, are predicted as such."""
    classes: list[Any] = list(names)
    if set(names) in TRUTHS:
        classes = [name.lower() == "true" for name in names]
    elif all(map(_is_whole, names)):
        classes = [int(name) for name in names]
    return {"names": np.array(names, str), "classes": np.array(classes)}


def _is_whole(name: str) -> bool:
    """Not `01` or `+1`, which would lose their spelling, nor one too long for a float."""
    return name.removeprefix("-").isdecimal() and len(name) <= 15 and str(int(name)) == name
