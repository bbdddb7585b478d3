"""Write a run's files, and a sweep's."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...base.errors import UserError
from ...base.files import atomic, write_table, write_text
from ...base.folders import remove, remove_partials
from ...base.remote import address_of, locate
from ...config.settings import Settings
from ...report.page import run_page
from ...report.sweep import sweep_page
from ...report.thumbnail import thumbnail
from ...report.workbook import write_workbook
from ...results.record import INPUT_KEYS, PICTURE, Record
from ...tracking import links
from ..applying.rowfile import suggest_format, write_answers
from .experiment import Outcome
from .provenance import copies_for

INDEX = "index.parquet"


def write_run(
    folder: Path,
    outcome: Outcome,
    record: Record,
    config: str,
    settings: Settings,
    index: Any = None,
) -> list[Path]:
    """The files that were written. A sweep's job has no report, and no scores as CSV.

    `index` is the caller's own, if the rows came from Python.
    """
    brief, scores = bool(record.sweep), settings.keys.scores
    data, model = outcome.data, outcome.model
    components = dict(zip(model.axis_names, model.components, strict=True))
    tables = outcome.tables
    tables["components"] = {"feature": model.prepared_features, **components}
    writers: dict[str, Callable[[Path], object]] = {
        # First, since it lists the others: whatever a killed run leaves is then known as ours.
        "result.json": lambda path: write_text(path, record.to_json()),
        "config.yaml": partial(write_text, text=config),
        "model.npz": model.save,
        **{f"{name}.csv": partial(write_table, table=x) for name, x in tables.items()},
        PICTURE: lambda path: write_text(path, thumbnail(record)),
    }
    for name, source in copies_for(record.provenance or {}, settings.host).items():
        writers[name] = partial(_write_bytes, content=source)
    if outcome.workbook and not brief:
        writers["tables.xlsx"] = partial(write_workbook, record=record, tables=tables)
    apart, elsewhere = settings.keys.scores_dir, None
    if scores != "none" and not data.rowless and (apart or not (brief and scores == "csv")):
        if apart:  # a folder for each run, so that none replaces another's
            elsewhere = (
                locate(apart).absolute() / (record.run_id or uuid4().hex) / f"scores.{scores}"
            )
            record.scores_uri = address_of(elsewhere)
        else:
            writers[f"scores.{scores}"] = partial(write_answers, data=data, model=model)
        if index is not None:
            writers[INDEX] = partial(_write_index, index=index)
        cells = len(data) * len(model.score_names)
        suggest_format(f".{scores}", cells, "set scores=parquet, npy or none")
    if not brief:
        writers["report.html"] = lambda path: write_text(path, run_page(record))
    record.files = list(writers)
    clear(folder, record)
    for name, write in writers.items():
        write(folder / name)
    if elsewhere:
        elsewhere.parent.mkdir(parents=True, exist_ok=True)
        write_answers(elsewhere, data, model)
    return [folder / name for name in writers]


def write_sweep(folder: Path, records: Sequence[Record], uri: str) -> None:
    def whole(job: Record) -> Record:
        found = record_in(Path(job.output_dir or ""))  # a cluster's job may have written elsewhere
        return found if found.run_id == job.run_id else job

    folder.mkdir(parents=True, exist_ok=True)
    link = partial(links.run_page, links.ui_address(uri))
    write_text(folder / "report.html", sweep_page(records, whole, link))


def record_in(folder: Path) -> Record:
    """The record of the run that last wrote to this folder; empty if there is none."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        return Record.parse((folder / "result.json").read_bytes())
    return Record()


def clear(folder: Path, record: Record) -> None:
    """Remove an earlier run's files, but never an input or a file that is not ours."""
    earlier = {Path(name).name for name in record_in(folder).files}
    if earlier:
        earlier.add("report.html")  # `pcalab report` may have written it later
    paths = (Path(str(x)).expanduser() for key, x in record.params.items() if key in INPUT_KEYS)
    needed = [x for path in paths if path.exists() for x in (path, path.resolve().parent)]
    for path in (folder / name for name in {*earlier, *record.files}):
        if path.exists() and (path.name not in earlier or any(map(path.samefile, needed))):
            raise UserError(f"The run would replace {path}. Choose another hydra.run.dir.")
    folder.mkdir(parents=True, exist_ok=True)
    remove_unfinished(folder)
    for name in earlier - {"result.json"}:
        remove(folder / name)


def remove_unfinished(folder: Path) -> None:
    """Delete the partial files of a killed run. The caller must be alone in the folder."""
    for name in {"result.json", *record_in(folder).files}:
        remove_partials(folder / Path(name).name)


def _write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)


def _write_index(path: Path, index: Any) -> None:
    """The scores' ids are text, which would join no frame."""
    import pandas as pd
    import pyarrow as pa

    with atomic(path) as file:
        try:
            pd.DataFrame({"": False}, index).to_parquet(file)
        except pa.ArrowException:  # such as numbers among words
            pd.DataFrame({"": False}, index.map(str)).to_parquet(file)
