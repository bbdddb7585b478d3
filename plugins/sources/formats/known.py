"""Which format reads a file or a folder, and what it gives as a table or a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pcalab.api import Dataset, Format, UserError, listing, natural, offered, unknown

from ..helpers.options import FileOptions
from .builtin import BuiltIn, MatrixMarket, Text, name_of
from .frames import as_table_or_dataset
from .table import Table

_REFUSED = ".pkl .pickle .joblib .json .jsonl .zip .h5 .pdf .rdata .rda".split()


def _formats() -> dict[str, Format]:
    """By name. Those of other plugins come first, so that their suffixes win."""
    formats = [cls() for cls in offered("format").values()]
    formats.sort(key=lambda form: isinstance(form, BuiltIn))
    return {form.name: form for form in formats}


def format_of(path: Path, asked: str | None = None) -> Format:
    formats = _formats()
    if asked is not None:
        suffix = f".{asked.lower().lstrip('.')}"
        named = [form for name, form in formats.items() if name.lower() == asked.lower()]
        named += [form for form in formats.values() if suffix in form.suffixes]
        if not named:
            raise unknown("data.format", asked, formats)
        return named[0]
    for form in formats.values():
        if form.claims(path):
            return form
    if (suffix := path.suffix.lower()) in _REFUSED:
        raise UserError(f"{suffix} files are not read. Save the data as CSV, xlsx, Parquet or npy.")
    return formats[Text.name]


def files_of(path: Path, asked: str | None) -> tuple[Format, list[Path]]:
    """The format, and the files that make up the data, in natural order."""
    path = path.absolute()  # workers start in another folder
    if not path.is_dir():
        if not path.stat().st_size:
            raise UserError("It is empty.")
        return format_of(path, asked), [path]
    names = _visible_files(path)
    files = [path / name for name in names]
    candidates = [format_of(path, asked)] if asked else _formats().values()
    found = [(form, parts) for form in candidates if (parts := form.parts(path, files))]
    if not found:
        raise UserError(
            "A folder must hold images, a Matrix Market file, or Parquet or npy parts. For a "
            f"table, give the file itself. It has: {listing(names, 5) or 'nothing'}."
        )
    # A 10x folder has one matrix, and may have several pictures beside it.
    matrices = [(form, parts) for form, parts in found if form.name == MatrixMarket.name]
    return max(matrices or found, key=lambda one: len(one[1]))


def _visible_files(folder: Path) -> list[Path]:
    names = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    hidden = (".", "__MACOSX")
    visible = [name for name in names if not any(x.startswith(hidden) for x in name.parts)]
    return sorted(visible, key=lambda name: natural(name.as_posix()))


def read(form: Format, path: Path, files: Sequence[Path], options: FileOptions) -> Table | Dataset:
    """A table, whose columns are yet to get their roles; or a matrix, as a data set."""
    found: Any
    if path.is_dir():
        found = form.read_parts(path.absolute(), files, options)
    else:
        found = form.read(files[0], options)
    if isinstance(found, Table | Dataset):
        return found
    return as_table_or_dataset(found, name_of(path), form.name, options)
