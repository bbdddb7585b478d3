"""Write a run's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.files import write_csv, write_table, write_text
from ..base.names import numbered
from ..base.resources import current
from ..data.blocks import Block
from ..data.dataset import Dataset
from ..fitting.model import write_model
from ..report.page import run_page
from ..results.record import INPUT_KEYS, Record
from .experiment import Outcome


def write_run(
    folder: Path, outcome: Outcome, record: Record, config: str, brief: bool
) -> list[Path]:
    """The files that were written. `brief` leaves out the scores and the report."""
    data, model = outcome.data, outcome.model
    components = dict(zip(numbered("PC", model.k), model.components, strict=True))
    tables = outcome.tables
    tables["components"] = {"feature": model.features, **components}
    writers: dict[str, Callable[[Path], None]] = {
        # First, since it lists the others: whatever a killed run leaves is then known as ours.
        "result.json": lambda path: write_text(path, record.to_json()),
        "config.yaml": partial(write_text, text=config),
        "model.npz": partial(write_model, model),
        **{f"{name}.csv": partial(write_table, table=x) for name, x in tables.items()},
    }
    if not brief:
        writers["scores.csv"] = partial(
            write_rows, data=data, names=model.score_names, columns=lambda x: model.transform(x).T
        )
        writers["report.html"] = lambda path: write_text(path, run_page(record))
    record.files = list(writers)
    _clear(folder, record)
    for name, write in writers.items():
        write(folder / name)
    return [folder / name for name in writers]


def record_in(folder: Path) -> Record:
    """The record of the run that last wrote to this folder; empty if there is none."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        return Record.parse((folder / "result.json").read_bytes())
    return Record()


def _clear(folder: Path, record: Record) -> None:
    """Remove an earlier run's files, but never an input or a file that is not ours."""
    earlier = {Path(name).name for name in record_in(folder).files}
    if earlier:
        earlier.add("report.html")  # `pcalab report` may have written it later
    paths = (Path(str(x)).expanduser() for key, x in record.params.items() if key in INPUT_KEYS)
    inputs = [path for path in paths if path.exists()]
    for path in (folder / name for name in {*earlier, *record.files}):
        if path.exists() and (path.name not in earlier or any(map(path.samefile, inputs))):
            raise UserError(f"The run would replace {path}. Choose another hydra.run.dir.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in earlier - {"result.json"}:
        (folder / name).unlink(missing_ok=True)


def write_rows(
    path: Path,
    data: Dataset,
    names: Sequence[str],
    columns: Callable[[Block], Iterable[Any]],
    dense: bool = False,
) -> None:
    """A CSV of the id, the named columns computed from each block, and the roles.

    `dense`: computing the columns makes a sparse block dense.
    """
    header = [_apart(data.id_name, names), *names]
    named = (data.label_name, data.labels), (data.target_name, data.targets), ("split", data.split)
    roles = [(name, values) for name, values in named if values is not None]
    for name, _ in roles:
        header.append(_apart(name, header))
    step = min(data.rows.step(dense=dense), max(1, 2**20 // len(names)))

    def computed() -> Iterator[list[Any]]:
        start = 0
        with current().bar(f"Writing {path.name}", len(data)) as advance:
            for block in data.rows.stored(step):
                which = np.arange(start, start := start + block.shape[0])
                ids = which + 1 if data.ids is None else data.ids[which]
                yield [ids, *columns(block), *(values[which] for _, values in roles)]
                advance(len(which))

    write_csv(path, header, computed())


def _apart(name: str, taken: Sequence[str]) -> str:
    return _apart(f"{name}_", taken) if name in taken else name
