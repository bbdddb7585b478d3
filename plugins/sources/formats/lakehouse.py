"""Refuse the parts of a Delta, Iceberg or Hudi table: only its log says which of them count."""

import re
from collections.abc import Iterable
from pathlib import Path

from pcalab.api import AccessDenied, UserError

_ICEBERG_VERSION = re.compile(r"(v\d+|\d+-[0-9a-f-]+)(\.gz)?\.metadata\.json(\.gz)?")
_READERS = {
    "a Delta": "the deltalake package",
    "an Iceberg": "the pyiceberg package",
    "a Hudi": "the hudi package",
}


def refuse_logged_tables(parts: Iterable[Path]) -> None:
    """Every folder above a part is looked at, so a table's partition or parent is found too."""
    holders = {folder.resolve() for folder in {part.parent for part in parts}}
    folders = holders.union(*(holder.parents for holder in holders))
    for folder in sorted(folders):
        try:
            kind = _kind_of_table(folder)
        except AccessDenied:
            continue  # credentials are often limited to a prefix, and show nothing above it
        if kind:
            raise UserError(
                f"{folder} is {kind} table. Its Parquet files may hold rows that were since "
                f"replaced or deleted, and only its log says which. Read it with {_READERS[kind]} "
                "or Spark, save the rows as plain Parquet outside that folder, and give that."
            )


def _kind_of_table(folder: Path) -> str | None:
    if (folder / "_delta_log").is_dir():
        return "a Delta"
    if (folder / ".hoodie").is_dir():
        return "a Hudi"
    versions = (folder / "metadata").glob("*.metadata.json*")
    if any(_ICEBERG_VERSION.fullmatch(file.name) for file in versions):
        return "an Iceberg"
    return None
