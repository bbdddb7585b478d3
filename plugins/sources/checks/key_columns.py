"""Years and class codes, which say what a row is and measure nothing."""

import re

import numpy as np

from pcalab.api import Array, Dataset, Message, UserError, listing

from ..decisions import (
    MAKES_FEATURE,
    NO_GUESSING,
    format_option,
    with_decisions,
    with_undo,
    without_features,
)
from ..formats.cells import are_whole
from ..roles import Roles
from .preview import DataPreview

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


def leave_out_years(preview: DataPreview) -> Dataset:
    """By name and values; or a first column that goes year by year. `year_built` is a feature."""
    data = preview.data
    if not 2 < len(preview.names) <= MOST_COLUMNS:
        return data
    low, high = np.fmin.reduce(preview.sample), np.fmax.reduce(preview.sample)
    in_range = np.flatnonzero((low >= 1800) & (high <= 2100)).tolist()
    for at in in_range:
        name, column = preview.names[at], preview.column(at)
        if not are_whole(column):
            continue
        is_alone = len(in_range) == 1
        if _YEAR.fullmatch(name.strip()) or (at == 0 and is_alone and _goes_by_year(column)):
            return _without_years(preview, name, column)
        if is_alone and _repeats_few_years(column) and not re.search(r"(?i)year|yr|年", name):
            raise UserError(
                f"The column {name} holds only {listing(np.unique(column).astype(int), 4)}, which "
                f"may be years. If so, add {format_option('drop', [*preview.options.drop, name])} "
                f"or {format_option('label', name)}. If it is a measurement, add {NO_GUESSING}."
            )
    return data


def _goes_by_year(column: Array) -> bool:
    return len(column) > 3 and set(np.diff(column)) in ({1}, {-1}, {5}, {10})


def _repeats_few_years(column: Array) -> bool:
    years = np.unique(column)
    is_recent = years[0] >= 1980 and years[-1] <= 2040
    return bool(is_recent and 1 < len(years) <= len(column) / 4 and np.ptp(years) < len(years))


def _without_years(preview: DataPreview, name: str, column: Array) -> Dataset:
    data = preview.data
    is_unnamed = data.ids is None or list(data.ids[:2]) in (["0", "1"], ["1", "2"])
    if is_unnamed and not preview.options.id and len(np.unique(column)) == len(data):
        named = Roles(id=name).assign(data)
        action = Message("sources.years_name_rows", "The years in {name} name the rows", name=name)
        return with_decisions(named, with_undo(action, MAKES_FEATURE), id=name)
    action = Message("sources.year_column", "Left out {name}, which holds years", name=name)
    return without_features(data, [name], with_undo(action, MAKES_FEATURE))


def leave_out_class_codes(preview: DataPreview) -> Dataset:
    """Both the name and the values must say so: a column of small whole numbers is data."""
    if len(preview.names) > MOST_COLUMNS:
        return preview.data
    codes = [
        name
        for at, name in enumerate(preview.names)
        if _CLASS.fullmatch(name.strip()) and _are_codes(preview.column(at), preview.is_whole)
    ]
    others = len(preview.names) - len(codes)
    if not codes or others < max(2, len(codes)):
        return preview.data
    names = listing(codes, 4)
    action = Message("sources.class_codes", "Left out as class codes: {names}", names=names)
    undo = Message(
        "sources.undo_class_codes",
        "({option} makes it the label, and data.guess=false a feature).",
        option=format_option("label", codes[0]),
    )
    return without_features(preview.data, codes, with_undo(action, undo))


def _are_codes(column: Array, is_whole: bool) -> bool:
    """The first rows of a sorted file may all have one class."""
    levels = np.unique(column)
    if not len(levels) or not are_whole(levels) or (is_whole and len(levels) == 1):
        return False
    counts_up = levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1
    return bool(len(levels) <= len(column) / 2 and (counts_up or len(levels) <= 6))
