"""The embedded store: created whole, shared by many processes, and free to move."""

import glob
import secrets
import sqlite3
from contextlib import closing
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from ..base.errors import UserError

PREFIX = "sqlite:///"
BESIDE = "pcalab.artifacts_beside_store"  # the tag of an experiment whose files move with it


@cache
def _decodes() -> bool:
    """SQLAlchemy reads %20 in a path as a space from 2.1 on, and before that as it stands."""
    return not version("sqlalchemy").startswith(("1.", "2.0."))


def uri_of(path: Path) -> str:
    text = path.as_posix()
    if _decodes():
        return PREFIX + text.replace("%", "%25").replace("?", "%3F")
    if "?" in text:
        raise UserError(f'The path {path} has a "?". Run: pip install "sqlalchemy>=2.1"')
    return PREFIX + text


def path_of(uri: str) -> Path | None:
    """The database file, for a plain SQLite URI."""
    if uri.startswith(PREFIX) and "?" not in uri and ":memory:" not in uri:
        text = uri.removeprefix(PREFIX)
        return Path(unquote(text) if _decodes() else text).resolve()
    return None


def lock_for(path: Path) -> FileLock:
    return FileLock(path.with_name(f"{path.name}.lock"))


def create_if_absent(path: Path) -> None:
    """Build the schema aside and rename it into place: a half-built one can never be opened."""
    if path.exists() and path.stat().st_size:
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    path.parent.mkdir(parents=True, exist_ok=True)
    with lock_for(path):
        if path.exists() and path.stat().st_size:
            return
        for leftover in path.parent.glob(f"{glob.escape(path.name)}.new-*"):
            leftover.unlink()
        # A fresh name, since MLflow remembers the databases that this process has opened.
        aside = path.with_name(f"{path.name}.new-{secrets.token_hex(4)}")
        store = SqlAlchemyStore(uri_of(aside), (path.parent / "mlruns").as_uri())
        store.engine.dispose()
        aside.replace(path)


def follow_move(path: Path) -> None:
    """MLflow stores absolute artifact paths. Point ours at the folder's present place."""
    root = (path.parent / "mlruns").as_uri()
    with closing(sqlite3.connect(path, timeout=20)) as database, database:
        ours = database.execute(
            "SELECT experiment_id, artifact_location FROM experiments JOIN experiment_tags"
            " USING (experiment_id) WHERE key = ?",
            (BESIDE,),
        ).fetchall()
        for experiment, old in ours:
            if old != (new := f"{root}/{old.rpartition('/')[2]}"):
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (new, experiment),
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?)"
                    " WHERE experiment_id = ?",
                    (old, new, experiment),
                )
