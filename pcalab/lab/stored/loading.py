"""`pcalab.load`: the result of a run that was written to a folder or logged."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...base.errors import UserError
from ...base.files import read_csv
from ...base.remote import locate
from ...fitting.model import Model, read_model
from ...results.record import Record
from ...tracking import history
from ...tracking.address import resolve_uri
from ...tracking.store import open_store
from ..run.outputs import INDEX, record_in
from .result import Result

_SCORES = ("scores.csv", "scores.parquet", "scores.npy")
_NOT_TABLES = ("scores.csv", "components.csv")


def load(
    run: str | os.PathLike[str], *, uri: str | None = None, plugins: Sequence[str] = ()
) -> Result:
    """The result of a run, by its folder, its id (or the first 6 characters) or a model's URI.

    `uri` names another store than MLFLOW_TRACKING_URI or ./mlflow.db. `plugins` names the files
    of preprocessors that are not installed.
    """
    record, folder = whole_record(run, uri)
    return Result(record, Stored(record, folder, uri if folder else resolve_uri(uri), plugins))


def whole_record(run: str | os.PathLike[str], uri: str | None) -> tuple[Record, Path | None]:
    """With the run's folder, if it was read from there."""
    path = Path(run).expanduser()
    if path.exists() or not history.names_a_run(str(run)):
        return _from_folder(path.resolve()), path.resolve()
    store = open_store(uri, create=False)
    return history.record(store, history.find(store, str(run))), None


def _from_folder(folder: Path) -> Record:
    file = folder / "result.json"
    if not file.is_file():
        raise UserError(
            f"There is no {file}. Give a run's id or its folder; each job of a sweep has its own."
        )
    try:
        record = Record.parse(file.read_bytes())
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{file} cannot be read: {error}") from None
    record.output_dir = str(folder)
    return record


@dataclass(frozen=True)
class Stored:
    """A run's files: from its folder while they are there, and else from the store."""

    record: Record
    folder: Path | None
    uri: str | None
    plugins: Sequence[str]

    def with_figures(self, record: Record) -> Record:
        if record.space or record.overview:
            return record
        with self._open("result.json") as file:
            return Record.parse(file.read())

    def model(self) -> Model:
        with self._open("model.npz") as file:
            return read_model(file, f"The model of run {self.record.run_id}", self.plugins)

    def scores(self, model: Model) -> Any:
        import numpy as np
        import pandas as pd

        apart = self.record.scores_uri
        name = next((name for name in _SCORES if name in self.record.files), "")
        if not (name or apart):
            raise UserError(
                "This run stored no scores, as a sweep's jobs and scores=none do not. Get them "
                "with result.model.transform(data), or from a file with: pcalab transform "
                f"{self.record.run_id} DATA -o scores.csv"
            )
        with nullcontext(locate(apart)) if apart else self._path(name) as path:
            if path.suffix == ".npy":  # it holds no ids
                with path.open("rb") as file:
                    values = np.load(file, allow_pickle=False)
                scores = pd.DataFrame(values, range(1, len(values) + 1), model.score_names)
            else:
                table = _read_csv(path) if path.suffix == ".csv" else _read_parquet(path)
                scores = table.iloc[:, 1 : 1 + len(model.score_names)].astype(float)
                scores = scores.set_axis(table.iloc[:, 0])
        if INDEX not in self.record.files:
            return scores
        with self._open(INDEX) as file:
            return scores.set_axis(pd.read_parquet(file).index)

    def tables(self, also: Sequence[str] = ()) -> dict[str, Any]:
        if self.record.failed:
            raise UserError(f"That run did not finish, so it has no tables: {self.record.error}")
        tables = {}
        for name in self.record.files:
            if name.endswith(".csv") and (name not in _NOT_TABLES or name in also):
                with self._path(Path(name).name) as path:
                    tables[Path(name).stem] = _read_csv(path)
        return tables

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        with self._path(name) as path, path.open("rb") as file:
            yield file

    @contextmanager
    def _path(self, name: str) -> Iterator[Path]:
        folder = self.folder
        if folder and (folder / name).exists() and record_in(folder).run_id == self.record.run_id:
            yield folder / name
            return
        with tempfile.TemporaryDirectory() as aside:
            store = open_store(self.uri, create=False)
            yield store.download(str(self.record.run_id), name, Path(aside))


def _read_parquet(path: Path) -> Any:
    """A file, or a folder of parts."""
    import pandas as pd

    tables = []
    for part in sorted(path.glob("*.parquet")) if path.is_dir() else [path]:
        with part.open("rb") as file:
            tables.append(pd.read_parquet(file))
    return pd.concat(tables)


def _read_csv(path: Path) -> Any:
    with path.open("rb") as file:
        return read_csv(file)
