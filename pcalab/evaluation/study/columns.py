"""Find what a table's own columns say about its design: subjects that repeat, and a time order."""

import re
from collections.abc import Iterator

import numpy as np

from ...data.blocks import Array
from ...data.column_names import DATE, IDENTIFIER, SUBJECT, YEAR
from ...data.dataset import Dataset
from ...data.inputs import as_text, keys_of

MATTERS = 0.05  # of the rows. An id or a rounded measurement repeats now and then by accident.
FEWEST_LEVELS = 5  # An identifier or a date with fewer different values is a category.
PROBED_ROWS = 500
_YEAR_FIRST = re.compile(
    r"([12]\d{3}) ?[-/.年]? ?[QqMm]?(1[0-2]|0?[1-9])(?:[-/.月]?(\d\d?)(\D.*)?|月)?"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = re.compile(rf"(?i)(?<![a-z])({'|'.join(_MONTHS)})")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]([12]\d{3}|\d\d)(\D.*)?")


def subject_column(data: Dataset) -> tuple[str, Array] | None:
    """Return the name of the column that says which rows are one subject, and a key for each row.

    A name such as `patient` wins over any other identifier. Then the column with the fewest
    subjects wins, because samples lie within patients.
    """
    found = []
    for name, cells in _identifier_columns(data):
        keys = keys_of(cells)
        count = int(keys.max()) + 1 - int(np.sum(cells == ""))
        is_subject = bool(SUBJECT.fullmatch(name.strip()))
        # A few subjects are numbered, as in P1. A few words, such as yes and no, are a category.
        are_few_subjects = is_subject and count > 2 and re.search(r"\d", max(cells))
        has_levels = count >= FEWEST_LEVELS or cells is data.ids or are_few_subjects
        if has_levels and repeats_often(keys) and not are_the_classes(keys, data.labels):
            found.append((not is_subject, count, name, keys))
    return min(found, key=lambda column: column[:2])[2:] if found else None


def _identifier_columns(data: Dataset) -> Iterator[tuple[str, Array]]:
    """Yield the rows' ids, and each column that is no feature and has an identifier's name."""
    for name, cells in _named_columns(data):
        if cells is data.ids:
            if not named_by_side(data):
                yield name, cells
        elif SUBJECT.fullmatch(name.strip()) or IDENTIFIER.fullmatch(name.strip()):
            yield name, cells


def time_column(data: Dataset) -> str | None:
    """Return the name of a column of dates or years by which the rows are sorted, either way."""
    probed = np.unique(np.linspace(0, len(data) - 1, PROBED_ROWS).astype(int))
    for name, column in _named_columns(data):
        for times in _readings(name, [cell for cell in as_text(column[probed]) if cell]):
            is_sorted = sorted(times) in (times, times[::-1])
            if is_sorted and len(set(times)) >= FEWEST_LEVELS:
                return name
    return None


def repeats_often(keys: Array) -> bool:
    """Return whether enough rows share their key with another row to flatter a score."""
    counts = np.bincount(keys)
    return bool(np.mean(counts[keys] > 1) > MATTERS and np.sum(counts > 1) > 1)


def are_the_classes(keys: Array, labels: Array | None) -> bool:
    """Return whether most classes are one unit each, which cannot be held out and still learned."""
    if labels is None:
        return False
    classes = np.unique(labels, return_inverse=True)[1]
    pairs = np.unique(classes * (keys.max() + 1) + keys)
    return bool(np.mean(np.bincount(pairs // (keys.max() + 1)) == 1) > 0.5)


def has_one_outcome(keys: Array, data: Dataset) -> bool:
    """Return whether the rows with one key nearly always have one label, or one target."""
    first_rows = np.unique(keys, return_index=True)[1][keys]
    outcomes = (x for x in (data.labels, data.targets) if x is not None)
    return any(np.mean(x == x[first_rows]) > 0.9 for x in outcomes)


def _named_columns(data: Dataset) -> Iterator[tuple[str, Array]]:
    if data.ids is not None:
        yield data.id_name, data.ids
    yield from data.annotations.items()
    for name, values in data.supplementary.items():
        if any(pattern.fullmatch(name.strip()) for pattern in (SUBJECT, IDENTIFIER, YEAR)):
            yield name, as_text(values)
        elif values.dtype.hasobject:
            yield name, values


def named_by_side(data: Dataset) -> bool:
    """Return whether each file names its rows in its own way, so that the files share names."""
    if data.split is None or SUBJECT.fullmatch(data.id_name):
        return False
    sides = (data.ids[data.split == split] for split in set(data.split))
    return all(len(set(names)) == len(names) for names in sides)


def _readings(name: str, cells: list[str]) -> Iterator[list[tuple[int, ...]]]:
    """Yield the cells as sortable days, in each way in which all the cells can be read."""
    if YEAR.fullmatch(name.strip()):
        if all(years := [re.match(r"[12]\d{3}(?!\d)", cell) for cell in cells]):
            yield [(int(year[0]),) for year in years if year]
        return
    if cells and _MONTH.search(cells[0]):
        cells = list(map(_without_month_name, cells))
    if dates := _matches(_YEAR_FIRST, cells):
        # Digits alone, such as 20240105, are as likely to be a serial number.
        if not cells[0].isdigit() or DATE.fullmatch(name.strip()):
            yield [(int(x[1]), int(x[2]), int(x[3] or 0), *_clock(x[4])) for x in dates]
    elif dates := _matches(_YEAR_LAST, cells):
        for month, day in ((1, 2), (2, 1)):
            yield [(int(x[3]), int(x[month]), int(x[day]), *_clock(x[4])) for x in dates]


def _without_month_name(cell: str) -> str:
    """Write a date such as 05-Jan-2024, Jan 5, 2024 or January 2024 as 2024-1-5."""
    month = _MONTH.search(cell)
    numbers = re.findall(r"(?<![\d:])\d+(?![\d:])", cell)
    if not month or not 1 <= len(numbers) <= 2:
        return cell
    *day, year = sorted(numbers, key=len)
    return "-".join([year.rjust(4, "2"), str(_MONTHS.index(month[1].lower()) + 1), *day])


def _matches(pattern: re.Pattern[str], cells: list[str]) -> list[re.Match[str]]:
    """Match every cell, or return an empty list at the first cell that does not match."""
    matches = []
    for cell in cells:
        if not (match := pattern.fullmatch(cell.strip())):
            return []
        matches.append(match)
    return matches


def _clock(text: str | None) -> list[int]:
    """Return the hour, the minute and the second. A twelve-hour clock does not sort as it reads."""
    if not text or re.search("(?i)[ap]m", text):
        return []
    return list(map(int, re.findall(r"\d+", text)[:3]))
