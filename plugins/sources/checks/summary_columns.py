"""A column that is the sum or the mean of others, and so counts them twice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Dataset, Message, UserError, listing

from ..decisions import KEEPS_IT, NO_GUESSING, format_option, with_undo, without_features
from .preview import DataPreview

LONGEST_RUN = 40  # of neighbours that are tried as a column's parts
MOST_NAMED = 30
MOST_ROWS = 300

_WORDS = r"(sub|grand[ _.]?|row[ _.]?)?(totals?|totale|sum|summe|gesamt|mean|average|avg|overall)"
_CHINESE = r"[合总小共累]计|总[分和额数量值]|平均[分值数]?|均[值分]"
_BARE = re.compile(rf"(?i){_WORDS}([ _.]?score)?( ?\(.*\))?|({_CHINESE})( ?[(（].*)?")
_WITHIN = re.compile(rf"(?i:(?<![a-z])({_WORDS}|tot|score)(?![a-z]))|Total|Sum|{_CHINESE}|总")
_UNCOUNTED = re.compile(  # what HTSeq and STAR add to their counts
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|"
    r"N_(unmapped|multimapping|noFeature|ambiguous)"
)


@dataclass(frozen=True)
class _Fit:
    """How well a column agrees with the sum or the mean of some parts."""

    error: float = np.inf  # in most rows, against what the parts other than the largest add
    share: float = np.inf  # the usual error, as a share of the value
    correlation: float = 0.0

    @property
    def is_exact(self) -> bool:
        return self.error <= 0.05

    @property
    def is_close(self) -> bool:
        return self.error <= 0.5 and self.share <= 0.03 and self.correlation > 0.98


def leave_out_summary_columns(preview: DataPreview) -> Dataset:
    """The plainer the name, the less exact the sum need be. A name alone is no evidence."""
    names = preview.names
    values = preview.sample[:: max(1, len(preview.sample) // MOST_ROWS)]
    if len(names) < 3 or len(values) < 3 or preview.data.image_shape:
        return preview.data
    named = [at for at, name in enumerate(names) if _WITHIN.search(name)]
    totals = [name for name in names if _UNCOUNTED.fullmatch(name)]
    for at in sorted(named, key=lambda at: not _BARE.fullmatch(names[at]))[:MOST_NAMED]:
        is_bare = bool(_BARE.fullmatch(names[at].strip()))
        sums, means = _fits(values, at, names, named)
        if is_bare:
            is_sure = any(_is_nearly(fit) for fit in sums + means)
        else:
            is_sure = any(x.is_close for x in sums) or any(x.error <= 0.1 for x in sums + means)
        if is_sure:
            totals.append(names[at])
        elif is_bare and len(values) >= 8 and any(x.correlation > 0.9 for x in sums):
            raise _doubt(preview, names[at])
    if not totals and len(values) >= 6:
        totals = _unnamed(preview, values)
    if not totals or len(names) - len(totals) < 2:
        return preview.data
    template = "Left out as the total or mean of other columns: {names}"
    action = Message("sources.summary_columns", template, names=listing(totals, 5))
    return without_features(preview.data, totals, with_undo(action, KEEPS_IT))


def _is_nearly(fit: _Fit) -> bool:
    return fit.is_exact or (fit.share <= 0.1 and fit.correlation > 0.9)


def _unnamed(preview: DataPreview, values: Array) -> list[str]:
    """Whatever its name, a column that is half of each row's sum."""
    if values.shape[1] < 4:
        return []
    values = np.nan_to_num(values)
    at = int(np.abs(2 * values - values.sum(axis=1, keepdims=True)).sum(axis=0).argmin())
    parts = np.delete(values, at, axis=1)
    if np.mean(np.count_nonzero(parts, axis=1) > 1) < 0.5 or len(np.unique(values[:, at])) < 5:
        return []
    fit = _fit(values[:, at], parts)
    if fit.is_exact:
        return [preview.names[at]]
    if fit.is_close and fit.error <= 0.25 and len(values) >= 10:
        raise _doubt(preview, preview.names[at])
    return []


def _doubt(preview: DataPreview, name: str) -> UserError:
    return UserError(
        f"The column {name} is close to the sum of other columns. If it is their total, add "
        f"{format_option('drop', [*preview.options.drop, name])}. If it is a measurement of "
        f"its own, add {NO_GUESSING}."
    )


def _fits(values: Array, at: int, names: list[str], named: list[int]) -> list[list[_Fit]]:
    """To the sum, and to the mean, of each likely set of parts."""
    values = values[np.isfinite(values[:, at])]
    if len(values) < 3:
        return [[], []]
    groups = [values[:, parts] for parts in _likely_parts(at, names, named) if len(parts) > 1]
    return [[_fit(values[:, at], x, as_mean) for x in groups] for as_mean in (False, True)]


def _likely_parts(at: int, names: list[str], named: list[int]) -> Iterator[list[int]]:
    """All the others, the items of one scale (A1, A2, …), or the neighbours on one side."""
    summaries = set(named)
    plain = [i for i in range(len(names)) if i not in summaries]
    yield plain
    yield [i for i in range(len(names)) if i != at]
    scales: dict[str, list[int]] = {}
    for i in plain[:1000]:
        scales.setdefault(names[i].rstrip("0123456789"), []).append(i)
    yield from scales.values()
    for side in ([i for i in reversed(plain) if i < at], [i for i in plain if i > at]):
        yield from (side[:size] for size in range(2, min(len(side), LONGEST_RUN) + 1))


def _fit(column: Array, parts: Array, as_mean: bool = False) -> _Fit:
    known = np.isfinite(parts)
    parts = np.where(known, parts, 0)
    if as_mean:
        parts = parts / np.maximum(known.sum(axis=1, keepdims=True), 1)
    total = parts.sum(axis=1)
    errors = np.abs(column - total)
    size = np.abs(column).sum()
    if not errors.sum() < 0.5 * size:
        return _Fit()
    # Beside one huge part, any copy of that part would pass for the sum.
    lesser = total - parts[:, parts.std(axis=0).argmax()]
    return _Fit(
        error=float(np.quantile(errors, 0.9) / lesser.std()),
        share=float(errors.sum() / size),
        correlation=float(np.corrcoef(column, total)[0, 1]),
    )
