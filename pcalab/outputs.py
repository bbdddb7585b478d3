"""Write a run's files."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .blocks import Block
from .dataset import Dataset
from .experiment import Outcome
from .files import write_csv, write_table, write_text
from .modelfile import write_model
from .names import numbered
from .record import Record
from .report.page import run_page
from .resources import current


def write_run(
    folder: Path, outcome: Outcome, record: Record, config: str, brief: bool
) -> list[Path]:
    """The files that were written. `brief` leaves out the scores and the report."""
    model, written = outcome.model, []

    def path(name: str) -> Path:
        written.append(folder / name)
        return written[-1]

    folder.mkdir(parents=True, exist_ok=True)
    write_text(path("config.yaml"), config)
    write_model(model, path("model.npz"))
    write_text(path("result.json"), json.dumps(record, ensure_ascii=False))
    components = dict(zip(numbered("PC", model.k), model.components, strict=True))
    write_table(path("components.csv"), {"feature": model.features, **components})
    for evaluation in outcome.evaluations.values():
        for name, table in evaluation.tables.items():
            write_table(path(f"{Path(name).name}.csv"), table)
    if not brief:
        scores = path("scores.csv")
        write_rows(scores, outcome.data, model.score_names, lambda x: model.transform(x).T)
        write_text(path("report.html"), run_page(record))
    return written


def write_rows(
    path: Path,
    data: Dataset,
    names: Sequence[str],
    columns: Callable[[Block], Iterable[Any]],
    dense: bool = False,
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
