"""Write a table with a line for each row of the data, a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...base.errors import UserError, listing, warn
from ...base.files import write_csv, write_npy, write_parquet
from ...base.names import apart
from ...base.resources import current, format_bytes
from ...base.threads import in_order, one_blas_thread
from ...data.blocks import Array, Block
from ...data.dataset import Dataset
from ...data.schema import Columns
from ...fitting.contracts import Fitted, Head
from ...fitting.model import Model

LARGE_CSV = 5 * 10**6  # cells


def suggest_format(suffix: str, cells: int, how: str) -> None:
    if suffix not in (".parquet", ".npy") and cells > LARGE_CSV:
        warn(
            f"As CSV, this takes about {format_bytes(20 * cells)}. Parquet and npy are smaller and "
            f"faster: {how}."
        )


def write_answers(
    path: Path,
    data: Dataset,
    model: Model,
    heads: Sequence[Fitted[Head]] = (),
    reconstruct: bool = False,
) -> list[Sequence[Any]]:
    """What `Model.apply` gives with these heads. Returns each head's summaries of the blocks."""
    summaries: list[list[Any]] = []  # for each block, by head

    def answer(start: int, block: Block) -> tuple[Columns, list[Any]]:
        return model.summarized(block, heads, start, reconstruct)

    def answers() -> Iterator[Columns]:
        dense = bool(heads) or reconstruct or not model.keeps_sparse
        step = min(data.rows.step(dense=dense), max(1, 2**20 // len(model.score_names)))
        for columns, own in _by_block(data, answer, step, f"Writing {path.name}"):
            summaries.extend([own] if own else [])
            yield columns

    _write_rows(path, data, answers())
    return list(zip(*summaries, strict=True))


def _by_block(data: Dataset, work: Callable, step: int, title: str) -> Iterator[Any]:
    """`work(first row, block)`, in threads and in order."""

    def numbered() -> Iterator[tuple[int, Block]]:
        start = 0
        for block in data.rows.stored(step):
            yield start, block
            start += block.shape[0]
            advance(block.shape[0])

    with current().bar(title, len(data)) as advance, one_blas_thread():
        yield from in_order(lambda item: work(*item), numbered())


def _write_rows(path: Path, data: Dataset, blocks: Iterator[Columns]) -> None:
    """The suffix gives the format. Float32 rows give float32, except in CSV."""
    first = next(blocks)
    suffix = path.suffix.lower()
    names = _without_text(path, first) if suffix == ".npy" else list(first)
    values = ([columns[name] for name in names] for columns in chain([first], blocks))
    dtype = np.float32 if data.rows.dtype == np.float32 else np.float64
    if suffix == ".npy":  # it has no room for the id and the roles
        if data.origin is not None:
            warn(f"Some rows were left out, and {path.name} cannot say which. Parquet keeps ids.")
        rows = (np.transpose([np.ma.filled(x.astype(dtype), np.nan) for x in xs]) for xs in values)
        write_npy(path, (len(data), len(names)), dtype, rows)
        return
    header = [apart(data.id_name, first), *first]
    roles = []
    named = (data.label_name, data.labels), (data.target_name, data.targets), ("split", data.split)
    for name, column in named:
        if column is not None:
            header.append(apart(name, header))
            roles.append(column)
    if suffix == ".parquet":
        narrow = ([x.astype(dtype) if x.dtype == float else x for x in xs] for xs in values)
        write_parquet(path, header, _with_roles(narrow, data.ids, roles))
    else:
        write_csv(path, header, _with_roles(values, data.ids, roles))


def _without_text(path: Path, columns: Columns) -> list[str]:
    words = [name for name, column in columns.items() if column.dtype.kind in "UO"]
    if "predicted" in words:
        raise UserError(f"{path.name} cannot hold the text of predicted. Use csv or parquet.")
    if words:
        warn(f"{path.name} cannot hold text, so it has no {listing(words)}. CSV and Parquet do.")
    return [name for name in columns if name not in words]


def _with_roles(blocks: Iterable[list[Array]], ids: Any, roles: list[Array]) -> Iterator[list[Any]]:
    start = 0
    for columns in blocks:
        which = np.arange(start, start + len(columns[0]))
        start += len(which)
        yield [which + 1 if ids is None else ids[which], *columns, *(x[which] for x in roles)]
