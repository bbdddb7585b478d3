"""The embedded store: its addresses, and how it is created whole among many processes."""

import glob
import re
import secrets
from contextlib import AbstractContextManager
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePath
from urllib.parse import unquote

from ..base.errors import UserError

PREFIX = "sqlite:///"
PATIENCE = 20  # seconds to wait for another program's transaction, as MLflow does
BESIDE = "pcalab.artifacts_beside_store"  # the tag of an experiment whose files move with it


@cache
def _decodes() -> bool:
    """SQLAlchemy reads %20 in a path as a space from 2.1 on, and before that as it stands."""
    return not version("sqlalchemy").startswith(("1.", "2.0."))


def uri_of(path: PurePath) -> str:
    text = path.as_posix()
    if _decodes():
        return PREFIX + text.replace("%", "%25").replace("?", "%3F")
    if "?" in text:
        raise UserError(f'The path {path} has a "?". Run: pip install "sqlalchemy>=2.1"')
    return PREFIX + text


def path_of(uri: str) -> Path | None:
    """The database file of a SQLite URI, unless that is in memory or in SQLite's own URI form."""
    found = re.match(r"sqlite(?:\+pysqlite)?:///(?!file:|:memory:)([^?]+)", uri)
    return Path(unquote(found[1]) if _decodes() else found[1]).resolve() if found else None


def lock_for(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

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
        remove_drafts(path)
        aside = draft_of(path)
        store = SqlAlchemyStore(uri_of(aside), folder_uri(path.parent / "mlruns"))
        store.engine.dispose()
        aside.replace(path)


def draft_of(path: Path) -> Path:
    """A fresh name each time, since MLflow remembers the databases that this process has opened."""
    return path.with_name(f"{path.name}.new-{secrets.token_hex(4)}")


def remove_drafts(path: Path) -> None:
    """With their journals. Call it with the lock held."""
    for leftover in path.parent.glob(f"{glob.escape(path.name)}.new-*"):
        leftover.unlink()


def folder_uri(folder: PurePath) -> str:
    r"""A folder as an artifact location.

    MLflow refuses file://srv/share, and Python turns file:////srv/share into that. So the second
    backslash of \\srv\share is written as an escape, which leaves the URI without a host.
    """
    return re.sub(r"^file://(?!/)", "file:///%5C", folder.as_uri())


def folder_of(uri: str) -> Path:
    from mlflow.utils.file_utils import local_file_uri_to_path

    return Path(local_file_uri_to_path(uri))
