"""Write a table with a line for each row of the data, a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...base.errors import Failure, UserError, listing, warn
from ...base.files import write_csv, write_npy, write_parquet
from ...base.folders import atomic_folder, part_name
from ...base.messages import Message
from ...base.names import apart
from ...base.resources import current, format_bytes
from ...base.tasks import run_tasks
from ...data.blocks import Array, Block
from ...data.dataset import Dataset
from ...data.parts import Part
from ...data.schema import Columns
from ...fitting.contracts import Fitted
from ...fitting.heads import Head
from ...fitting.model import Model

LARGE_CSV = 5 * 10**6  # cells
BlockResult = tuple[Columns, list[Any]]  # a block's columns, and each head's summary of the block


def suggest_format(suffix: str, cells: int, how: str) -> None:
    if suffix not in (".parquet", ".npy") and cells > LARGE_CSV:
        template = "As CSV, this takes about {size}. Parquet and npy are smaller and faster: {how}."
        warn(Message("rowfile.large_csv", template, size=format_bytes(20 * cells), how=how))


def write_answers(
    path: Path,
    data: Dataset,
    model: Model,
    heads: Sequence[Fitted[Head]] = (),
    reconstruct: bool = False,
) -> list[Sequence[Any]]:
    """What `Model.apply` gives with these heads. Returns each head's summaries of the blocks.

    An engine's workers compute it. They write Parquet themselves, as a folder of parts.
    """
    answer = partial(_answer, model, heads, reconstruct)
    dense = bool(heads) or reconstruct or not model.keeps_sparse
    step = min(data.rows.step(dense=dense), max(1, 2**20 // len(model.score_names)))
    if data.rows.remote and path.suffix.lower() == ".parquet":
        return list(zip(*_write_parts(path, data, answer, step), strict=True))

    summaries: list[list[Any]] = []  # for each block, by head
    width = len(model.restored_features if reconstruct else model.score_names)
    with current().bar(f"Writing {path.name}", len(data)) as advance:
        found = _noted(data.rows.each(answer, step, 8 * width), summaries, advance)
        _write_rows(path, _Beside.of(data, 0, len(data)), found)
    return list(zip(*summaries, strict=True))


def _answer(
    model: Model, heads: Sequence[Fitted[Head]], reconstruct: bool, start: int, block: Block
) -> BlockResult:
    return model.summarized(block, heads, start, reconstruct)


def _noted(
    answers: Iterable[BlockResult], summaries: list[list[Any]], advance: Callable[[int], None]
) -> Iterator[Columns]:
    for columns, own in answers:
        summaries.extend([own] if own else [])
        advance(len(next(iter(columns.values()))))
        yield columns


@dataclass(frozen=True)
class _Beside:
    """All that a file needs to know of a stretch of the data's rows, besides their answers."""

    start: int
    size: int
    dtype: type  # float32 rows give float32, except in CSV
    id_name: str
    ids: Array | None
    roles: list[tuple[str, Array]]
    some_left_out: bool

    @classmethod
    def of(cls, data: Dataset, start: int, size: int) -> "_Beside":
        own = slice(start, start + size)
        names = data.label_name, data.target_name, "split"
        roles = zip(names, (data.labels, data.targets, data.split), strict=True)
        return cls(
            start,
            size,
            np.float32 if data.rows.dtype == np.float32 else np.float64,
            data.id_name,
            None if data.ids is None else data.ids[own],
            [(name, values[own]) for name, values in roles if values is not None],
            data.origin is not None,
        )

    def around(self, blocks: Iterable[list[Array]]) -> Iterator[list[Any]]:
        """The blocks of columns, with the ids before them and the roles after."""
        done = 0
        for columns in blocks:
            which = np.arange(done, done + len(columns[0]))
            done += len(which)
            ids = self.start + which + 1 if self.ids is None else self.ids[which]
            yield [ids, *columns, *(values[which] for _, values in self.roles)]


def _write_parts(path: Path, data: Dataset, answer: Callable, step: int) -> list[list[Any]]:
    placed = data.rows.placed()
    with atomic_folder(path) as folder:
        files = [folder / part_name(i) for i in range(len(placed))]
        tasks = [
            partial(_write_part, file, _Beside.of(data, start, part.size), part, answer, step)
            for file, (start, part) in zip(files, placed, strict=True)
        ]
        found = run_tasks(tasks, f"Writing {path.name}")
    return [own for summaries in found for own in summaries]


def _write_part(
    path: Path, beside: _Beside, part: Part, answer: Callable, step: int
) -> list[list[Any]]:
    if isinstance(path, Path) and not path.parent.is_dir():
        raise Failure(
            f"A worker cannot see the folder {path.parent.parent}, so it cannot write its part of "
            "the scores. Use a folder that all the machines share, or write npy or CSV."
        )
    summaries: list[list[Any]] = []
    answers = (answer(*item) for item in part.numbered(beside.start, step))
    _write_rows(path, beside, _noted(answers, summaries, lambda done: None))
    return summaries


def _write_rows(path: Path, beside: _Beside, blocks: Iterator[Columns]) -> None:
    """The suffix gives the format."""
    first = next(blocks)
    suffix, dtype = path.suffix.lower(), beside.dtype
    names = _without_text(path, first) if suffix == ".npy" else list(first)
    values = ([columns[name] for name in names] for columns in chain([first], blocks))
    if suffix == ".npy":  # it has no room for the id and the roles
        if beside.some_left_out:
            template = "Some rows were left out, and {file} cannot say which. Parquet keeps ids."
            warn(Message("rowfile.no_ids", template, file=path.name))
        rows = (np.transpose([np.ma.filled(x.astype(dtype), np.nan) for x in xs]) for xs in values)
        write_npy(path, (beside.size, len(names)), dtype, rows)
        return
    header = [apart(beside.id_name, first), *first]
    for name, _ in beside.roles:
        header.append(apart(name, header))
    if suffix == ".parquet":
        narrow = ([x.astype(dtype) if x.dtype == float else x for x in xs] for xs in values)
        write_parquet(path, header, beside.around(narrow))
    else:
        write_csv(path, header, beside.around(values))


def _without_text(path: Path, columns: Columns) -> list[str]:
    words = [name for name, column in columns.items() if column.dtype.kind in "UO"]
    if "predicted" in words:
        raise UserError(f"{path.name} cannot hold the text of predicted. Use csv or parquet.")
    if words:
        template = "{file} cannot hold text, so it has no {columns}. CSV and Parquet do."
        warn(Message("rowfile.no_text", template, file=path.name, columns=listing(words)))
    return [name for name in columns if name not in words]
