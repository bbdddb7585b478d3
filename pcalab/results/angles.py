"""How far apart two runs' subspaces are."""

from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np
import scipy

from ..data.blocks import Array
from ..fitting import modelfile


class Subspace(NamedTuple):
    inputs: Sequence[str]  # the columns of the data
    features: Sequence[str]  # of the components; steps may have left some out
    components: Array


def read_subspace(file: IO[bytes], name: str) -> Subspace:
    """Read the subspace of a model.npz, which needs none of the model's plugins."""
    with modelfile.reporting_damage(name):
        meta, arrays = modelfile.read_entries(file, name)
        return Subspace(meta["inputs"]["names"], meta["features"], arrays["components"])


def angle_between(first: Subspace, second: Subspace) -> float | None:
    """The largest principal angle in degrees: 0 if one subspace lies inside the other."""
    if sorted(first.inputs) != sorted(second.inputs):
        return None
    places = {name: i for i, name in enumerate({*first.features, *second.features})}

    def padded(space: Subspace) -> Array:
        axes = np.zeros((len(places), len(space.components)))
        axes[[places[name] for name in space.features]] = space.components.T
        return axes

    return float(np.degrees(scipy.linalg.subspace_angles(padded(first), padded(second)).max()))
