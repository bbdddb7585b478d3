"""Rows that sum up other rows: totals, subtotals, means and their like."""

import re

import numpy as np
import pyarrow.compute as pc
import scipy

from pcalab.api import Array, Dataset, Message, UserError, dense, listing, to_arrow

from ..decisions import KEEPS_IT, NO_GUESSING, format_option, with_decisions, with_undo
from ..formats.cells import as_mask
from .preview import DataPreview

NEARLY = 0.03  # published parts seldom add up exactly
CHANCE = 1e-6  # below which a coincidence is ruled out
MOST_NAMED = 2000

_PLAIN = (  # no sample is called so
    r"(grand[ _]|sub[ _-]?)totals?|.*[合总小共]\s*计|总\s*和|全\s*[国省市]|.*平均[值数]|均值|标准差"
)
_LIKELY = r"totals?|totale|sum|summe|(ins)?gesamt|mean|average|avg|overall|world|平均"
_POSSIBLE = (
    r"(.*[ _(-])?((sub-?)?total|mean|average)([ _)].*)?|all( .*)?|national|ensemble|moyenne|"
    r"median|min(imum)?|max(imum)?|sd|std|stdev|std\.? dev\w*\.?|n|count|"
    r"最[大小]值|中位数|总体|全部"
)
_ANY = rf"(?i)^\s*({_PLAIN}|{_LIKELY}|{_POSSIBLE})\s*[:：]?\s*$"


def leave_out_summary_rows(preview: DataPreview) -> Dataset:
    data = preview.data
    if len(data) < 4 or data.image_shape:
        return data
    # The user has given these a role.
    is_free = np.ones(len(data), bool) if data.split is None else data.split != "supplementary"
    summaries = _named_summaries(preview, is_free)
    rest = is_free.copy()
    rest[list(summaries)] = False
    if rest.sum() > 3:
        others = (
            preview if rest.all() else DataPreview(data.take(np.flatnonzero(rest)), preview.options)
        )
        if (at := _sum_of_the_others(others)) is not None:
            row = int(np.flatnonzero(rest)[at])
            summaries[row] = data.row_names(np.array([row]))[0] or f"row {row + 1}"
    if not summaries:
        return data
    names = list(dict.fromkeys(summaries.values()))
    kept = data.take(np.setdiff1d(np.arange(len(data)), list(summaries)))
    template = "Left out as a total or other summary of the rows: {names}"
    action = Message("sources.summary_rows", template, names=listing(names, 5))
    # In another file, a row's number means another row.
    lasting = [name for name in names if not name.isdigit()]
    return with_decisions(kept, with_undo(action, KEEPS_IT), summary_rows=lasting)


def _named_summaries(preview: DataPreview, is_free: Array) -> dict[int, str]:
    """Rows whose name says so, and whose numbers agree. A firm may be called Total."""
    data = preview.data
    texts = [data.ids, data.labels, *list(data.annotations.values())[:3]]
    named: dict[int, str] = {}
    for text in (x for x in texts if x is not None):
        matches = as_mask(pc.match_substring_regex(to_arrow(text), _ANY))
        rows = np.flatnonzero(matches & is_free)
        if len(rows) <= min(MOST_NAMED, 0.6 * len(data)):
            named |= {row: text[row] for row in rows.tolist()}
    is_plain = is_free.copy()
    is_plain[list(named)] = False
    if not named or is_plain.sum() < 2:
        return {}

    rows = np.array(sorted(named))
    agrees = _agree_with_numbers(preview, rows, is_plain)
    names: Array = np.array([named[row] for row in rows.tolist()], object)
    summaries: dict[int, str] = {}
    for name in dict.fromkeys(names):
        own = rows[names == name].tolist()
        word = name.strip(" :：")
        is_said = re.fullmatch(_PLAIN, word, re.I) and (len(own) == 1 or "计" in word)
        is_at_edge = own in ([0], [len(data) - 1])
        is_own_name = data.ids is not None and data.ids[own[0]] == name
        if is_said or agrees[names == name].mean() > 0.7:
            summaries |= dict.fromkeys(own, name)
        elif is_at_edge and is_own_name and re.fullmatch(_LIKELY, word, re.I):
            raise _doubt(preview, own[0], "is named like a summary, but is no sum or mean")
    return dict(sorted(summaries.items()))


def _agree_with_numbers(preview: DataPreview, rows: Array, is_plain: Array) -> Array:
    """Which rows are a statistic of all the plain rows, or of those just above or below."""
    data, width = preview.data, len(preview.names)
    values = dense(data.rows.take(rows).load())[:, :width]
    moments = data.rows.under(is_plain).moments
    count, mean, spread = (x[:width] for x in (moments.count, moments.mean, moments.std()))
    agrees = np.array([_is_statistic(row, count, mean, spread) for row in values])
    if data.rows.array is None and not preview.is_whole:
        return agrees

    table = preview.sample if preview.is_whole else data.rows.load()[:, :width]
    if preview.is_whole:
        plain = np.ma.masked_invalid(table[is_plain])
        for target in (plain.min(axis=0), plain.max(axis=0), np.ma.median(plain, axis=0)):
            agrees |= _most(np.abs(values - target.filled(np.nan)) <= 0.02 * spread, values, 0.9)
    edges = [-1, *rows, len(data)]
    for i in np.flatnonzero(~agrees):
        for start, stop in (edges[i : i + 2], edges[i + 1 : i + 3]):
            if stop - start > 2:
                block = np.ma.masked_invalid(table[start + 1 : stop].astype(float))
                own = (block.mean(axis=0).filled(np.nan), block.std(axis=0, ddof=1).filled(0))
                agrees[i] |= _is_statistic(values[i], block.count(axis=0), *own)
    return agrees


def _is_statistic(row: Array, count: Array, mean: Array, spread: Array) -> bool:
    total = count * mean
    is_sum = _most((np.abs(row - total) <= 2 * NEARLY * np.abs(total)) & (total != 0), row, 0.5)
    is_mean = _most(np.abs(row - mean) <= 0.08 * spread, row, 0.8)
    is_spread = _most(np.abs(row - spread) <= 0.05 * spread, row, 0.8)
    return bool(is_sum or is_mean or is_spread or _most(row == count, row, 0.9))


def _most(hits: Array, values: Array, share: float) -> Array:
    """Whether that share of a row's filled cells are hits, and at least two."""
    return hits.sum(axis=-1) >= np.maximum(2, share * np.isfinite(values).sum(axis=-1))


def _sum_of_the_others(preview: DataPreview) -> int | None:
    """Whatever its name, a row that is half of the columns' sums, beyond coincidence."""
    n, width = len(preview.data), len(preview.names)
    moments = preview.moments
    sums = (moments.mean * moments.count)[:width]
    needed = max(2, np.count_nonzero(sums) / 2)
    rows, values = np.arange(n), preview.sample
    if not preview.is_whole:
        # Such a row would make up much of the scatter, so most tables need no search.
        share = (sums / 2 - moments.mean[:width]) ** 2 / moments.scatter[:width]
        if np.count_nonzero((share > (0.8 if n > 1000 else 0.3)) & (share < 1.1)) < needed:
            return None
        blocks = preview.data.rows.dense_blocks()
        hits = np.concatenate([_halves(x[:, :width], sums).sum(axis=1) for x in blocks])
        rows = np.flatnonzero(hits >= needed)[:2]
        if not len(rows):
            return None
        values = dense(preview.data.rows.take(rows).load())[:, :width]
    is_half = _halves(values, sums)
    found = np.flatnonzero(is_half.sum(axis=1) >= needed)
    if len(found) != 1:  # two huge rows are each about half of the sum, and neither is a total
        return None

    row, hit = values[found[0]], is_half[found[0]]
    errors = np.abs(2 * row - sums)[hit] / np.abs(row[hit])
    rounding = np.where(row[hit] % 1 == 0, 0.5 / np.abs(row[hit]), 1e-4)
    chances = np.minimum(1, 2 * np.maximum(errors, rounding) * min(1, 4 / n))
    ways = n * scipy.special.comb(min(width, 500), min(width - hit.sum(), 250))
    if np.log(ways) + np.log(chances).sum() > np.log(CHANCE):
        return None
    if np.median(errors) > 0.002:
        raise _doubt(preview, int(rows[found[0]]), "is nearly the sum of the others")
    return int(rows[found[0]])


def _halves(values: Array, sums: Array) -> Array:
    return (np.abs(2 * values - sums) <= NEARLY * np.abs(values)) & (values != 0)


def _doubt(preview: DataPreview, row: int, evidence: str) -> UserError:
    name = preview.data.row_names(np.array([row]))[0]
    return UserError(
        f"The row {name} {evidence}. If it sums up other rows, add "
        f"{format_option('drop_rows', [*preview.options.drop_rows, name])}. If it is a sample, add "
        f"{NO_GUESSING}."
    )
