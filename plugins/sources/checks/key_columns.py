"""Years and class codes, which say what a row is and measure nothing."""

import re

import numpy as np

from pcalab.api import Array, Dataset, UserError, listing

from ..decisions import AS_IT_STANDS, decided, setting, without_features
from ..formats.cells import are_whole
from ..roles import Roles
from .glance import Glance

MOST_COLUMNS = 5000  # among more, such a name is a gene's or a word's

_CLASS = re.compile(
    r"(?i)(?!(n|no|num|number|count|total)[ _.])(.*[ _.])?(labels?|class|target|group|cluster|type|"
    r"category|species|cultivar|variety|sex|gender|batch|region|site|treatment|outcome|diagnosis|"
    r"classe|groupe|klasse|gruppe)([ _.]?(code|no))?|"
    r".*(类别|分类|类型|标签|组别|分组|性别|品种|种类|批次|班级)(代码|编码)?"
)
_YEAR = re.compile(
    r"(?i)((fiscal|calendar|survey|census)[ _.]?)?(years?|yr|jahr|ann[ée]e|año|ano|anno|date|time|"
    r"period)|(统计|会计)?年[份度]?|时间"
)


def leave_out_years(glance: Glance) -> Dataset:
    """By name and values; or a first column that goes year by year. `year_built` is a feature."""
    data = glance.data
    if not 2 < len(glance.names) <= MOST_COLUMNS:
        return data
    low, high = np.fmin.reduce(glance.sample), np.fmax.reduce(glance.sample)
    in_range = np.flatnonzero((low >= 1800) & (high <= 2100)).tolist()
    for at in in_range:
        name, column = glance.names[at], glance.column(at)
        if not are_whole(column):
            continue
        is_alone = len(in_range) == 1
        if _YEAR.fullmatch(name.strip()) or (at == 0 and is_alone and _goes_by_year(column)):
            return _without_years(glance, name, column)
        if is_alone and _repeats_few_years(column) and not re.search(r"(?i)year|yr|年", name):
            raise UserError(
                f"The column {name} holds only {listing(np.unique(column).astype(int), 4)}, which "
                f"may be years. If so, add {setting('drop', [*glance.options.drop, name])} or "
                f"{setting('label', name)}. If it is a measurement, add {AS_IT_STANDS}."
            )
    return data


def _goes_by_year(column: Array) -> bool:
    return len(column) > 3 and set(np.diff(column)) in ({1}, {-1}, {5}, {10})


def _repeats_few_years(column: Array) -> bool:
    years = np.unique(column)
    is_recent = years[0] >= 1980 and years[-1] <= 2040
    return bool(is_recent and 1 < len(years) <= len(column) / 4 and np.ptp(years) < len(years))


def _without_years(glance: Glance, name: str, column: Array) -> Dataset:
    data = glance.data
    undo = f"({AS_IT_STANDS} makes it a feature)"
    is_unnamed = data.ids is None or list(data.ids[:2]) in (["0", "1"], ["1", "2"])
    if is_unnamed and not glance.options.id and len(np.unique(column)) == len(data):
        named = Roles(id=name).assign(data)
        return decided(named, f"The years in {name} name the rows {undo}.", id=name)
    return without_features(data, [name], f"Left out {name}, which holds years {undo}.")


def leave_out_class_codes(glance: Glance) -> Dataset:
    """Both the name and the values must say so: a column of small whole numbers is data."""
    if len(glance.names) > MOST_COLUMNS:
        return glance.data
    codes = [
        name
        for at, name in enumerate(glance.names)
        if _CLASS.fullmatch(name.strip()) and _are_codes(glance.column(at), glance.is_whole)
    ]
    others = len(glance.names) - len(codes)
    if not codes or others < max(2, len(codes)):
        return glance.data
    line = (
        f"Left out as class codes: {listing(codes, 4)} ({setting('label', codes[0])} makes it the "
        f"label, and {AS_IT_STANDS} a feature)."
    )
    return without_features(glance.data, codes, line)


def _are_codes(column: Array, is_whole: bool) -> bool:
    """The first rows of a sorted file may all have one class."""
    levels = np.unique(column)
    if not len(levels) or not are_whole(levels) or (is_whole and len(levels) == 1):
        return False
    counts_up = levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1
    return bool(len(levels) <= len(column) / 2 and (counts_up or len(levels) <= 6))
