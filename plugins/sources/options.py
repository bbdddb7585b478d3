"""The options of the `file` source, which every format's reader is given."""

import codecs
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

from pcalab.api import Count, UserError, Whole, match_names, redact

from ..library.column_patterns import spelled_out
from .roles import Roles

ENCODINGS = "The usual values are gbk (Chinese), latin-1 (Western European) and utf-16."


@dataclass(frozen=True)
class Precedent:
    """What the training data settles for a file that is read after it."""

    decimal: str | None = None  # for cells like 1,500, if nothing else in the file tells
    dropped_rows: tuple[str, ...] = ()  # left out if they are there
    roles: Mapping[str, str] = field(default_factory=dict)  # columns to keep if they are there
    keeps_blank_rows: bool = False
    dropped_columns: tuple[str, ...] = ()  # left out if they are there
    codes: Mapping[str, Sequence[float]] = field(default_factory=dict)  # for a gap, by column
    is_same_file: bool = False  # it is the training file, so its summary rows are found again


@dataclass(frozen=True)
class FileOptions(Roles):
    """None means that the file decides."""

    path: str | None = None
    labels: str | None = None  # a side file of labels
    feature_names: str | None = None  # a side file with one name a line
    transpose: bool | None = None  # whether the file's columns are the samples
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    skip: Whole | None = None
    header: bool | None = None
    sheet: str | None = None  # of a workbook, or an array's name in a file of several
    format: str | None = None  # in place of the suffix
    gaps: tuple[str, ...] = ()  # more values that mean a gap
    drop_rows: tuple[str, ...] = ()  # by name, or by number if the rows have no names
    validation: str | None = None  # a file of rows that take the place of the folds
    validation_labels: str | None = None
    test: str | None = None  # a file of rows that are scored once
    test_labels: str | None = None
    categorical: tuple[str, ...] = ()  # columns, or `all` for every one of text
    matrix: Literal["correlation", "covariance"] | None = None  # in place of rows
    n: Count | None = None  # the rows behind that matrix
    transparent: Literal["white", "ignore"] = "white"  # what becomes of an image's alpha channel
    colour_bits: Literal[8] | None = None  # cut a deeper colour image's pixels to these
    durations: Literal["seconds", "stored"] = "seconds"  # or in the unit that the table has
    guess: bool = True  # false takes the file as it stands: nothing is left out or asked

    @property
    def precedent(self) -> Precedent:
        return Precedent()

    @property
    def guesses(self) -> bool:
        """Whether the checks may decide anything. For a later file, the training file has."""
        return self.guess

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        categorical = spelled_out(self.categorical, names)
        if categorical == ("all",):
            text = ()
        unusable = {name for name in names if name in text} - set(categorical)
        return replace(super().with_names(names, unusable), categorical=categorical)

    def following(self, precedent: Precedent) -> "FileOptions":
        """These options, for a file that is read after the training data."""
        values = {one.name: getattr(self, one.name) for one in fields(FileOptions)}
        return _Following(**values, training=precedent)

    def plain(self) -> dict[str, Any]:
        """As a model's JSON holds them: without the credentials of a URI."""
        values = {one.name: getattr(self, one.name) for one in fields(FileOptions)}
        values |= {key: redact(x) for key, x in values.items() if isinstance(x, str)}
        return {key: list(x) if isinstance(x, tuple) else x for key, x in values.items()}

    def is_categorical(self, name: str) -> bool:
        return any(at is not None for at in match_names(self.categorical, [name]))

    def __post_init__(self) -> None:
        try:
            codecs.encode("", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except (LookupError, AttributeError, TypeError):
            raise UserError(f"Unknown data.encoding {self.encoding!r}. {ENCODINGS}") from None


@dataclass(frozen=True)
class _Following(FileOptions):
    training: Precedent = Precedent()

    @property
    def precedent(self) -> Precedent:
        return self.training

    @property
    def guesses(self) -> bool:
        return False

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        """The training data's features are exact names, even one like `L*`."""
        return replace(self, drop=spelled_out(self.drop, names))
