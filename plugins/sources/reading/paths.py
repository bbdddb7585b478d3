"""Find the files behind a path, and name the file in every error."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from pcalab.api import UserError, listing, natural

from ..formats import known
from ..helpers.options import ENCODINGS
from .lakehouse import refuse_logged_tables

_IN_PARTS = ("parquet", "npy", "image")


def files_of(path: Path, asked: str | None) -> tuple[str, list[Path]]:
    """The format, and the files that make up the data, in natural order."""
    if not path.is_dir():
        if not path.stat().st_size:
            raise UserError("It is empty.")
        return known.format_of(path, asked), [path.absolute()]  # workers start in another folder
    names = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    visible = [n for n in names if not any(part.startswith((".", "__MACOSX")) for part in n.parts)]
    groups: dict[str | None, list[Path]] = {form: [] for form in ("mtx", *_IN_PARTS)}
    for name in sorted(visible, key=lambda name: natural(name.as_posix())):
        form = known.by_name(name) or ("parquet" if _is_parquet(path / name) else None)
        # Spark and Hive keep what is unfinished, and their own notes, under names like _temporary.
        own = form == "parquet" and any(part[0] == "_" and "=" not in part for part in name.parts)
        if not own:
            groups.setdefault(form, []).append(path.absolute() / name)
    if len(groups["mtx"]) > 1:
        raise UserError(f"It holds several matrices; give one of {listing(groups['mtx'], 4)}.")
    form = "mtx" if groups["mtx"] else max(_IN_PARTS, key=lambda form: len(groups[form]))
    form = known.format_of(path, asked) if asked else form
    if form not in ("mtx", *_IN_PARTS) or not groups[form]:
        raise UserError(
            "A folder must hold images, a Matrix Market file, or Parquet or npy parts. For a "
            f"table, give the file itself. It has: {listing(visible, 5) or 'nothing'}."
        )
    if form == "parquet":
        refuse_logged_tables(groups[form])
    return form, groups[form]


def _is_parquet(file: Path) -> bool:
    """Hive gives its parts no suffix."""
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def existing(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        near = sorted(x.name for x in path.parent.glob("[!.]*.*")) if path.parent.is_dir() else []
        others = f" That folder has: {listing(near)}." if near else ""
        raise UserError(f"There is no file or folder {name}.{others}")
    return path


@contextmanager
def naming_in_errors(path: Path) -> Iterator[Path]:
    """Name the file in every error, and make a library's error a plain one."""
    try:
        yield path
    except UserError as error:
        error.args = (f"{path}: {error}",)
        raise
    except UnicodeError:
        raise UserError(
            f"{path} is not text in the expected encoding (UTF-8, unless you set another). If it "
            f"is text, name its encoding with data.encoding. {ENCODINGS} "
            "If it is not, name its format with data.format."
        ) from None
    except PermissionError:
        raise UserError(f"{path} cannot be read: permission denied.") from None
    except (
        OSError,
        ValueError,
        EOFError,
        OverflowError,
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
    ) as error:
        raise UserError(
            f"{path} is truncated, damaged or not in the format that its name says: "
            f"{str(error).rstrip('.')}. data.format names another, as in data.format=text."
        ) from None
