"""Write a table with a line for each row of the data, a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import warn
from ..base.files import write_csv, write_npy, write_parquet
from ..base.resources import current, format_bytes
from ..base.threads import in_order, one_blas_thread
from ..data.blocks import Block
from ..data.dataset import Dataset

LARGE_CSV = 5 * 10**6  # cells


def suggest_format(suffix: str, cells: int, how: str) -> None:
    if suffix not in (".parquet", ".npy") and cells > LARGE_CSV:
        warn(
            f"As CSV, this takes about {format_bytes(20 * cells)}. Parquet and npy are smaller and "
            f"faster: {how}."
        )


def write_rows(
    path: Path,
    data: Dataset,
    names: Sequence[str],
    columns: Callable[[Block], Any],
    dense: bool = False,
) -> None:
    """A table of the id, the named columns computed from each block, and the roles.

    The suffix gives the format, and npy holds the named columns alone. Float32 rows give float32,
    except in CSV. `dense`: computing the columns makes a sparse block dense.
    """
    header = [_apart(data.id_name, names), *names]
    named = (data.label_name, data.labels), (data.target_name, data.targets), ("split", data.split)
    roles = [(name, values) for name, values in named if values is not None]
    for name, _ in roles:
        header.append(_apart(name, header))
    step = min(data.rows.step(dense=dense), max(1, 2**20 // len(names)))
    suffix, dtype = path.suffix.lower(), np.float32 if data.rows.dtype == np.float32 else np.float64

    def computed() -> Iterator[Any]:
        with current().bar(f"Writing {path.name}", len(data)) as advance, one_blas_thread():
            for found in in_order(columns, data.rows.stored(step)):
                yield found
                advance(len(found[0]))

    def with_roles(blocks: Iterable[Any]) -> Iterator[list[Any]]:
        start = 0
        for found in blocks:
            which = np.arange(start, start := start + len(found[0]))
            ids = which + 1 if data.ids is None else data.ids[which]
            yield [ids, *found, *(values[which] for _, values in roles)]

    if suffix == ".npy":
        if data.origin is not None:
            warn(f"Some rows were left out, and {path.name} cannot say which. Parquet keeps ids.")
        rows = (np.asarray(found, dtype).T for found in computed())
        write_npy(path, (len(data), len(names)), dtype, rows)
    elif suffix == ".parquet":
        narrow = (
            [x.astype(dtype) if x.dtype == float else x for x in found] for found in computed()
        )
        write_parquet(path, header, with_roles(narrow))
    else:
        write_csv(path, header, with_roles(computed()))


def _apart(name: str, taken: Sequence[str]) -> str:
    return _apart(f"{name}_", taken) if name in taken else name
