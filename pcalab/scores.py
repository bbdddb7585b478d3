"""Write one row of output for each row of a data set, block by block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import blocks
from .dataset import Dataset
from .files import write_csv
from .resources import current

Columns = Callable[[blocks.Block], Iterable[Any]]


def write_rows(
    path: Path, data: Dataset, names: Sequence[str], columns: Columns, dense: bool = False
) -> None:
    """A CSV of the id, the named columns computed from each block, and the label.

    `dense`: computing the columns makes a sparse block dense.
    """
    header = [_apart(data.id_name, names), *names]
    if data.labels is not None:
        header.append(_apart(data.label_name, header))
    step = min(data.rows.step(dense=dense), max(1, 2**20 // len(names)))

    def computed() -> Iterator[list[Any]]:
        start = 0
        with current().bar(f"Writing {path.name}", len(data)) as advance:
            for block in data.rows.stored(step):
                which = np.arange(start, start := start + block.shape[0])
                labels = [] if data.labels is None else [data.labels[which]]
                ids = which + 1 if data.ids is None else data.ids[which]
                yield [ids, *columns(block), *labels]
                advance(len(which))

    write_csv(path, header, computed())


def _apart(name: str, taken: Sequence[str]) -> str:
    return _apart(f"{name}_", taken) if name in taken else name
