"""Tell numbers from missing values and words, many cells at a time."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import Array, UserError, warn

# "None" and "-" can be real classes, so labels have fewer spellings of a missing value.
NO_LABEL = ["", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"]
MISSING = [
    *NO_LABEL,
    "none",
    "missing",
    "n.a.",
    "#na",
    "-nan",
    "-",
    "--",
    "–",
    "—",
    "−",
    ".",
    "..",
    "\\n",
]

SIGNS = "%$€£¥"  # that a whole column of numbers may carry
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_NUMBER_LIKE = r"^[(<>~$€£¥ +-]*\d[\d.,\x{a0} ]*(\)|-|%|\*+|\s?[\pL°€$/²³]{1,5})?$"
_SPACES = r" '’\x{a0}\x{202f}\x{2009}"


class Parsed(NamedTuple):
    values: Array  # NaN for a missing value or a word
    words: Array


@dataclass(frozen=True)
class Notation:
    """How a file writes its numbers."""

    decimal: str = "."
    gaps: tuple[str, ...] = ()  # the user's own spellings of a missing value

    @property
    def missing(self) -> list[str]:
        return [*MISSING, *(gap.strip().lower() for gap in self.gaps)]


def parse(cells: Any, notation: Notation) -> Parsed:
    """Read an Arrow array of text as numbers, with or without thousands separators."""
    decimal = notation.decimal
    if decimal == "." and not notation.gaps:
        with suppress(pa.ArrowInvalid):
            pc.cast(cells[:500], pa.float64())  # failing is slow, so fail early
            values = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
            return Parsed(values, np.zeros(len(values), bool))
    missing = is_missing(cells, notation)
    cells = in_ascii(pc.if_else(missing, "", cells))
    marks = f"[{',' if decimal == '.' else '.'}{_SPACES}]"
    grouped = pc.match_substring_regex(
        cells, rf"^[+-]?[1-9]\d{{0,2}}({marks}\d{{3}})+(\{decimal}\d*)?$"
    )
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), cells)
    if decimal == ",":  # a point that is left is not ours to read
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "!"), ",", ".")
    number = pc.match_substring_regex(cells, _NUMBER)
    values = pc.cast(pc.if_else(number, cells, None), pa.float64()).to_numpy(zero_copy_only=False)
    return Parsed(values, ~as_mask(pc.or_(number, missing)))


def is_missing(cells: Any, notation: Notation) -> Any:
    cells = pc.utf8_lower(trimmed(cells))
    return pc.is_in(cells, pa.array(notation.missing))


def in_ascii(cells: Any) -> Any:
    """Trimmed, with a minus sign and full-width digits as a Western keyboard types them."""
    cells = trimmed(cells)
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    cells = pc.replace_substring(cells, "−", "-")
    # Only such cells: the same normalisation would turn 10² into 102.
    wide = pc.match_substring_regex(cells, "^[ -~！-～。￥￡]+$")
    narrow = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "。", ".")
    return pc.if_else(wide, narrow, cells)


def trimmed(cells: Any) -> Any:
    return pc.utf8_trim_whitespace(pc.fill_null(cells, ""))


def number_like(cells: Any) -> Array:
    """Which cells are a number, perhaps with a unit, a currency or brackets."""
    return as_mask(pc.match_substring_regex(in_ascii(cells), _NUMBER_LIKE))


def find_decimal(cells: Any, separator: str | None) -> str:
    """The decimal mark that the cells show. `1,234` alone shows nothing."""
    cells = trimmed(pc.replace_substring_regex(in_ascii(cells), f"[{SIGNS}]", ""))
    votes, unclear = {}, {}
    for mark, other in (".,", ",."):
        fraction = pc.match_substring_regex(
            cells, rf"^[+-]?[\d{other}{_SPACES}]*\{mark}\d+([eE][+-]?\d+)?$"
        )
        grouping = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}(\{other}\d{{3}}){{2,}}$")
        either = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}\{mark}\d{{3}}$")
        votes[mark] = np.count_nonzero(as_mask(fraction) & ~as_mask(either) | as_mask(grouping))
        unclear[mark] = cells.filter(either)[:1].to_pylist()
    if any(votes.values()):
        return "," if votes[","] > votes["."] else "."
    if unclear[","] and separator == ",":
        warn(
            f"In {unclear[','][0]!r}, the comma was read as thousands. "
            'If it is a decimal mark, set "data.decimal=,".'
        )
    elif example := unclear[","] or (separator == ";" and unclear["."]):
        raise UserError(
            f"{example[0]!r} could have a decimal mark or a thousands separator, and no other "
            'cell tells which. Name the decimal mark: "data.decimal=." or "data.decimal=,".'
        )
    return "."


def are_whole(values: Array) -> bool:
    return bool(np.all(values == np.round(values)))


def as_mask(values: Any) -> Array:
    return values.to_numpy(zero_copy_only=False)
