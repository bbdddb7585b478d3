"""Numbers that stand for a gap: -999 among measurements, or 99 among answers of 1 to 5."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcalab.api import Array, Dataset, Message, UserError, join_messages, listing

from ..decisions import NO_GUESSING, format_option, with_decisions, with_undo
from ..formats.cells import are_whole
from ..missing_codes import blank_missing_codes
from .counts import holds_counts
from .preview import DataPreview

MOST_COLUMNS = 1000  # that are judged one by one; more are judged together

_NINES = [10.0**digits - 1 for digits in range(2, 9)]
_DECIMALS = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_PLAIN = [*_NINES, *_DECIMALS, *np.array(_DECIMALS, np.float32).tolist(), 32767, 32768, 65535]
_SECOND = [77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998]  # "refused", "don't know"
_CODES = np.array([*_PLAIN, *_SECOND, *np.negative([*_PLAIN, *_SECOND]), -9, -8, -1])
_FILL = 1e20  # and beyond: the fill values of gridded data
_WHOLE_TABLE = Message("sources.whole_table", "the data")
_AGE = re.compile(r"(?i)(.*[ _.])?(age|alter|edad)([ _.].*)?|.*年龄.*")


@dataclass(frozen=True)
class _Column:
    name: str
    values: Array  # without gaps

    @cached_property
    def is_suspect(self) -> Array:
        """A code is spelled like one, and lies beyond all the values that are not."""
        spelled = np.isin(self.values, _CODES) | (np.abs(self.values) >= _FILL)
        plain = self.values[~spelled]
        low, high = plain.min(initial=np.inf), plain.max(initial=-np.inf)
        return spelled & ((self.values < low) | (self.values > high))

    @cached_property
    def rest(self) -> Array:
        return self.values[~self.is_suspect]

    def count(self, code: float) -> int:
        return int(np.count_nonzero(self.values == code))

    def distance(self, code: float) -> float:
        """From the other values, in units of their range."""
        low, high = self.rest.min(), self.rest.max()
        return float(max(low - code, code - high) / (high - low or max(abs(high), 1)))

    @property
    def is_scale(self) -> bool:
        return bool(self.rest.min() >= 0 and self.rest.max() <= 10 and are_whole(self.rest))

    def is_age(self, code: float) -> bool:
        return 0 < code < 120 and bool(_AGE.fullmatch(self.name))

    def would_be_gap(self, code: float) -> bool:
        """For a code that the table is known to use."""
        if not len(self.rest):
            return self.count(code) == len(self.values)
        if code == 9:
            answers = self.rest[self.rest != 9]
            return self.is_scale and bool(answers.max(initial=0) <= 7)
        distance = self.distance(code)
        if code < 0 <= self.rest.min():
            return code <= -999 or distance >= 0.25 or self.count(code) > 1
        return distance >= (3 if self.is_age(code) else 1)


def blank_gap_codes(preview: DataPreview) -> Dataset:
    """Read a code as missing in each column that it lies apart from, in new rows too."""
    data = preview.data
    if holds_counts(preview):
        return data
    columns = _columns(preview)
    sure, doubtful = _judged(columns)
    if unsettled := {code: name for code, name in doubtful.items() if code not in sure}:
        spelled = [_spelled(code) for code in unsettled]
        raise UserError(
            f"{listing(spelled)} in {listing(dict.fromkeys(unsettled.values()), 4)} lies apart "
            "from the other values, as a code for a gap does. If it is one, add "
            f"{format_option('gaps', [*preview.options.gaps, *spelled])}. If it was measured, add "
            f"{NO_GUESSING}."
        )
    if not sure:
        return data

    codes = {name: list(earlier) for name, earlier in data.conventions.codes.items()}
    places = []
    for column in columns:
        column_codes = [code for code in sorted(sure) if column.would_be_gap(code)]
        for name in [column.name] if column.name else preview.names:
            if column_codes:
                codes[name] = [*codes.get(name, ()), *column_codes]
        if any(map(column.count, column_codes)):
            places.append(column.name)
    conventions = replace(data.conventions, codes=codes)
    blanked = blank_missing_codes(replace(data, conventions=conventions), conventions)
    return with_decisions(blanked, _decision(sorted(sure), places))


def _decision(codes: list[float], places: list[str]) -> str:
    """An empty name among the places stands for all the features, which were judged together."""
    where = listing(places, 5)
    if "" in places:
        where = join_messages([name or _WHOLE_TABLE for name in places], ", ")
    action = Message(
        "sources.missing_codes",
        "Read {codes} as a gap in {places}",
        codes=listing(map(_spelled, codes)),
        places=where,
    )
    undo = Message("sources.undo_keeps_number", "(data.guess=false keeps it as a number).")
    return with_undo(action, undo)


def _columns(preview: DataPreview) -> list[_Column]:
    data, values = preview.data, preview.values
    named = {"": values.ravel()}
    if len(preview.names) <= MOST_COLUMNS:
        named = dict(zip(preview.names, values.T, strict=True))
    if data.targets is not None:
        named[data.target_name] = data.targets
    return [_Column(name, x[np.isfinite(x)]) for name, x in named.items()]


def _judged(columns: list[_Column]) -> tuple[set[float], dict[float, str]]:
    """The codes that are sure, and the doubtful ones with a column of each."""
    found: dict[float, list[_Column]] = {}
    for column in columns:
        if column.is_suspect.any() and len(column.rest) >= 4:
            for code in np.unique(column.values[column.is_suspect]).tolist():
                if _stands_apart(column, code):
                    found.setdefault(code, []).append(column)
    sure = {code for code, holders in found.items() if _is_sure(code, holders)}
    if sure:  # a questionnaire's other codes come with its first
        sure |= {code for code, holders in found.items() if any(x.is_scale for x in holders)}
    doubtful = {
        code: holders[0].name or _WHOLE_TABLE
        for code, holders in found.items()
        if _is_doubtful(code, holders, width=len(columns))
    }
    if _uses_nine(columns):
        sure.add(9.0)
    return sure, doubtful


def _stands_apart(column: _Column, code: float) -> bool:
    rest, distance, times = column.rest, column.distance(code), column.count(code)
    if abs(code) < 10:  # -1 is on many a scale, and then so is 0
        is_enough = len(rest) >= 12 and len(np.unique(rest)) > 2
        is_clear = rest.min() > 0 or (code < -1 and rest.min() == 0)
        return bool(is_enough and is_clear and (times > 1 or (code < -1 and column.is_scale)))
    if code < 0 <= rest.min():
        return code <= -999 or distance >= 1 or times > 1
    if column.is_age(code):
        return False
    if abs(code) >= _FILL:
        return distance > 1e6 and (times > 1 or len(np.unique(rest)) > 8)
    has_long_tail = code > 0 and np.median(rest) - rest.min() < 0.2 * np.ptp(rest)
    if has_long_tail:  # as counts and incomes have, where the next value may be far out
        return distance >= 3 and (times > 2 or (code >= 999 and distance >= 30))
    if abs(code) < 999 and len(rest) < 8:
        return False
    return distance >= 3 or (distance >= 1 and times > 1 and abs(code) not in _SECOND)


def _is_sure(code: float, holders: list[_Column]) -> bool:
    times = sum(column.count(code) for column in holders)
    if abs(code) in _SECOND:
        return times > 2 and any(column.is_scale for column in holders)
    if any(column.is_scale and column.rest.min() > 0 for column in holders):
        return True
    if abs(code) >= 999 or (code < 0 and len(holders) > 1):
        return True
    distance = max(column.distance(code) for column in holders)
    return (times > 1 and distance >= 3) or (code < 0 and distance >= 1)


def _is_doubtful(code: float, holders: list[_Column], width: int) -> bool:
    """Among many columns, a lone odd value is to be expected."""
    times = sum(column.count(code) for column in holders)
    if abs(code) in _SECOND or code in (-1, -8):
        return times > 3
    return times > 1 or (width <= 30 and holders[0].rest.min() > 0)


def _uses_nine(columns: list[_Column]) -> bool:
    """Answers crowd up to the top of their scale, and then there is nothing until 9."""
    if not any(column.count(9) for column in columns):
        return False
    small = [
        column.rest
        for column in columns
        if len(column.rest) >= 10 and np.median(column.rest) <= 7 and are_whole(column.rest)
    ]
    pooled = np.concatenate([np.empty(0), *small])
    holders = [x for x in small if x.max() == 9 and x.min() >= 0 and 8 not in x]
    values = np.concatenate([np.empty(0), *holders])
    answers = values[values != 9]
    nines = len(values) - len(answers)
    if len(answers) < 15 or 4 * np.isin(pooled, [8, 10, 11]).sum() > nines:
        return False
    top = answers.max()
    is_top_used = np.count_nonzero(answers == top) >= max(3, 0.03 * len(answers))
    is_whole_battery = len(small) > 2 and len(pooled) > 100 and set(pooled) <= {1, 2, 3, 4, 5, 9}
    needed = 5 if top > 5 or answers.min() == 0 else 3
    return bool(is_whole_battery or (is_top_used and nines >= needed))


def _spelled(code: float) -> str:
    return f"{code:.7g}" if code % 1 else f"{code:.0f}" if abs(code) < _FILL else repr(code)
