"""What the commands that read logged runs have in common."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..base.errors import UserError, unknown
from ..config.request import split_words

if TYPE_CHECKING:
    from ..tracking.store import Store

STORE_HELP = "tracking.uri=URI names another store than MLFLOW_TRACKING_URI or ./mlflow.db"


def add_words(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument("words", nargs="*", metavar=metavar, help=STORE_HELP)


def split_store(words: Sequence[str]) -> tuple[list[str], list[str], str | None]:
    """The plain words, the overrides other than `tracking.uri`, and that URI."""
    plain, overrides = split_words(words)
    uris = [o.partition("=")[2].strip("'\"") for o in overrides if o.startswith("tracking.uri=")]
    others = [o for o in overrides if not o.startswith("tracking.uri=")]
    return plain, others, uris[-1] if uris else None


def store_and_names(words: Sequence[str], create: bool = False) -> tuple["Store", list[str]]:
    from ..tracking.store import open_store

    plain, overrides, uri = split_store(words)
    if overrides:
        raise unknown("key", overrides[0].partition("=")[0], ["tracking.uri"])
    return open_store(uri, create), plain


def exactly(words: Sequence[str], *wanted: str) -> Sequence[str]:
    if len(words) != len(wanted):
        raise UserError(f"Expected {' '.join(wanted) or 'no arguments'}, but got {list(words)}.")
    return words
