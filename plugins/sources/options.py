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
class TrainingChoices:
    """The choices made for the training data, which also apply to a file that is read later.

    Attributes:
        decimal: The decimal mark for cells like 1,500, if nothing else in the file shows it.
        dropped_rows: The rows to leave out, if the file has them.
        roles: The columns to keep for their roles, if the file has them.
        keeps_blank_rows: Whether a row with no values counts as a row.
        dropped_columns: The columns to leave out, if the file has them.
        codes: The numbers that mean a missing value, by column.
        is_same_file: Whether the file is the training file, whose summary rows are found again.
    """

    decimal: str | None = None
    dropped_rows: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    keeps_blank_rows: bool = False
    dropped_columns: tuple[str, ...] = ()
    codes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    is_same_file: bool = False


@dataclass(frozen=True)
class FileOptions(Roles):
    """The `data.` keys for a file. Where an option is None, the reader infers it from the file."""

    path: str | None = None
    labels: str | None = None  # a side file of labels
    feature_names: str | None = None  # a side file with one name a line
    transpose: bool | None = None  # whether the file's columns are the samples
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    skip: Whole | None = None
    header: bool | None = None
    sheet: str | None = None  # a workbook's sheet, or an array's name in a file of several
    format: str | None = None  # overrides the format that the suffix implies
    gaps: tuple[str, ...] = ()  # more spellings of a missing value
    drop_rows: tuple[str, ...] = ()  # by name, or by number if the rows have no names
    validation: str | None = None  # a file of rows that take the place of the folds
    validation_labels: str | None = None
    test: str | None = None  # a file of rows that are scored once
    test_labels: str | None = None
    categorical: tuple[str, ...] = ()  # column names, or `all` for every text column
    matrix: Literal["correlation", "covariance"] | None = None  # the file holds this matrix
    n: Count | None = None  # the number of rows that the matrix was computed from
    transparent: Literal["white", "ignore"] = "white"  # what becomes of an image's alpha channel
    colour_bits: Literal[8] | None = None  # reduces deeper colour images to this bit depth
    durations: Literal["seconds", "stored"] = "seconds"  # "stored" keeps the table's own unit
    guess: bool = True  # false takes the file as it stands: nothing is left out or asked

    @property
    def training(self) -> TrainingChoices:
        """The choices that carry over from the training data. The training file has none."""
        return TrainingChoices()

    @property
    def guesses(self) -> bool:
        """Whether the checks may decide anything. A later file follows the training file."""
        return self.guess

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        categorical = spelled_out(self.categorical, names)
        if categorical == ("all",):
            text = ()
        unusable = {name for name in names if name in text} - set(categorical)
        return replace(super().with_names(names, unusable), categorical=categorical)

    def for_later_file(self, training: TrainingChoices) -> "FileOptions":
        """Return these options for a file that is read after the training data."""
        return _LaterFileOptions(**self._values(), choices=training)

    def as_json(self) -> dict[str, Any]:
        """Return the options as a saved model stores them, without the credentials of any URI."""
        values = self._values()
        values |= {key: redact(x) for key, x in values.items() if isinstance(x, str)}
        return {key: list(x) if isinstance(x, tuple) else x for key, x in values.items()}

    def _values(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(FileOptions)}

    def is_categorical(self, name: str) -> bool:
        return any(at is not None for at in match_names(self.categorical, [name]))

    def __post_init__(self) -> None:
        try:
            codecs.encode("", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except (LookupError, AttributeError, TypeError):
            raise UserError(f"Unknown data.encoding {self.encoding!r}. {ENCODINGS}") from None


@dataclass(frozen=True)
class _LaterFileOptions(FileOptions):
    choices: TrainingChoices = TrainingChoices()

    @property
    def training(self) -> TrainingChoices:
        return self.choices

    @property
    def guesses(self) -> bool:
        return False

    def with_names(self, names: Sequence[str], text: Container[str] = ()) -> Self:
        """Expand only `drop`, since the training features are exact names, even `L*`."""
        return replace(self, drop=spelled_out(self.drop, names))
