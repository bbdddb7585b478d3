"""Checks for what is not a measurement. Each takes a glance, and gives a warning or None."""

import re
from dataclasses import replace

import numpy as np

from pcalab.api import Array, Dataset, listing, warn

from ..formats.cells import are_whole
from ..formats.header import is_scale
from ..helpers.options import FileOptions
from .glance import Glance

MOST_COLUMNS = 200  # that are judged one by one: among more, some look odd by chance

_GAP_CODE = re.compile(r"-?(9+(\.9+)?|9+[678]|([78])\3+)|-32768|32767|-?[\d.]+e\+(2|3)\d")
_SUMMARY = re.compile(
    r"(?i)(grand |sub-?)?totals?|sum|all|overall|world|mean|average|"
    r"[合总小共]计|全国|总和|平均值?|均值"
)
_CLASS = re.compile(
    r"(?i)(.*[ _.])?(label|class|target|group|cluster|type|category|species|sex|gender|batch|"
    r"region|site|treatment|outcome|diagnosis)(e?s|[ _.]?(code|no))?|"
    r".*(类别|分类|类型|标签|组别|分组|性别|品种)"
)
_YEAR = re.compile(r"(?i)(.*[ _.])?(year|yr|jahr|ann[ée]e|año)([ _.].*)?|.*年[份度]?")
_GENE_COLUMN = re.compile(
    r"(?i)(gene|probe|transcript|protein|otu|asv|feature|ensembl|id_ref|symbol|基因).{0,12}"
)
_GENE = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|[NX][MR]_\d{4}|ILMN_\d|cg\d{8}|AT[1-5]G\d{5}|FBgn\d|.*_at$|"
    r"(?i:actb|gapdh|tp53|a1bg|a2m|xkr4|ddx11l1|egfr|brca1)$"
)
_SAMPLE = re.compile(
    r"(?i)(GSM|[SE]RR|TCGA-|(sample|ctr?l|control|trt|treated|wt|ko|.*rep)[ _.-]?)\d"
)
_ABOUT_FEATURES = re.compile(
    r"(?i)(.*[ _.])?(start|end|stop|length|width|chr(om(osome)?)?|pos(ition)?|strand|entrez.*|gc|"
    r"m/?z|rt|wave.*|.*shift|ppm|nm|p.?val(ue)?|padj|fdr|log2?fc|basemean|波长|波数)( ?\(.*\))?"
)


def check_values(data: Dataset, options: FileOptions) -> None:
    numbers = [i for i, name in enumerate(data.features) if name not in data.levels]
    if data.rows.sparse or data.rows.dtype == np.uint8 or data.rowless or not numbers:
        return
    if data.levels:
        features = [data.features[i] for i in numbers]
        data = replace(data, rows=data.rows.load()[:, numbers], features=features, levels={})
    glance = Glance(data, options)
    checks = [gap_codes, square_matrix]
    if not data.shared_scale:
        checks += [summary_row, class_codes, genes_in_rows, annotation_samples]
    with np.errstate(invalid="ignore", over="ignore"):
        for check in checks:
            if message := check(glance):
                warn(message)


def gap_codes(glance: Glance) -> str | None:
    data, values = glance.data, glance.values
    found: dict[str, list[str]] = {}
    columns = {"the data": values.ravel()}
    if not data.shared_scale and data.rows.width <= MOST_COLUMNS:
        columns = dict(zip(data.features, values.T, strict=True))
    if data.targets is not None:
        columns[data.target_name] = data.targets
    for name, column in columns.items():
        for code in _gap_codes_of(column[np.isfinite(column)]):
            found.setdefault(code, []).append(name)
    if not found:
        return None
    places = listing(dict.fromkeys(name for names in found.values() for name in names), 5)
    return (
        f"{listing(found)} in {places} lies apart from the other values, and was used as a number. "
        f'If it stands for a gap, set "data.gaps=[{",".join([*glance.options.gaps, *found])}]".'
    )


def _gap_codes_of(column: Array) -> list[str]:
    """Up to three values at one end that are spelled like codes, or repeat, and stand apart."""
    distinct, counts = np.unique(column, return_counts=True)
    found = []
    for values, times in ((distinct, counts), (distinct[::-1], counts[::-1])):
        for size in range(min(3, len(values) - 2), 0, -1):
            ends, rest = values[:size], values[size:]
            names = [f"{value:.7g}" if abs(value) < 1e15 else repr(float(value)) for value in ends]
            apart = abs(ends[-1] - rest[0]) / abs(rest[-1] - rest[0])
            only_negatives = ends.max() < 0 <= rest.min() and len(rest) > 3
            if all(_GAP_CODE.fullmatch(name) for name in names):
                small = np.abs(ends).max() < 10  # as 9 is on a scale from 1 to 5
                odd = (
                    only_negatives or apart >= 1 and (not small or times[0] > 1 and rest.min() > 0)
                )
            elif size == 1 and times[0] > 1 and are_whole(ends) and len(rest) > 4:
                odd = apart > 3 or only_negatives and (rest.min() > 0 or np.ptp(rest) > 20)
            else:
                odd = False
            if odd:
                found += names
                break
    return found


def summary_row(glance: Glance) -> str | None:
    """A row that is half of the sum of all rows, in most columns; or that is named as a summary."""
    data, moments = glance.data, glance.data.rows.moments
    half = moments.mean * moments.count / 2
    telling = (np.abs(half) > 0.01 * moments.std()) & ~moments.constant
    tolerance = 0.03 if len(data) > 5 else 0.002  # published parts seldom add up exactly
    hits = ((np.abs(glance.values - half) <= tolerance * np.abs(half)) & telling).sum(axis=1)
    best = int(hits.argmax())
    found = np.nan_to_num(glance.values[hits >= max(2, data.rows.width / 2)])
    # Two huge rows are each about half of the sum, and neither is a total.
    if len(data) > 2 and len(found) and np.mean(found[0] == found[-1]) >= 0.5:
        column = int(
            np.nanargmin(np.where(telling, np.abs(glance.values[best] / half - 1), np.nan))
        )
        value = glance.values[best, column]
        if not glance.is_whole:
            wanted = np.arange(data.rows.width) == column
            best = (data.rows.find(lambda block: (block == value) & wanted) or (0, 0))[0]
        name = data.row_names(np.array([best]))[0]
        return (
            f"The row {name} is the sum of the others, and was used as a sample. To leave it out, "
            f"set {_dropping([name])}."
        )
    names = data.ids if data.ids is not None and len(data) <= 10_000 else []
    if summaries := [name for name in names if _SUMMARY.fullmatch(name)]:
        return (
            f"The row {listing(summaries, 3)} is named like a summary of other rows, and was used "
            f"as a sample. To leave it out, set {_dropping(summaries[:3])}."
        )
    return None


def class_codes(glance: Glance) -> str | None:
    data = glance.data
    if glance.options.columns or glance.options.transpose or not 2 < data.rows.width <= 5000:
        return None
    named, counted, years = [], [], []
    for i, (name, column) in enumerate(zip(data.features, glance.sample.T, strict=True)):
        column = column[np.isfinite(column)]
        if len(column) < 6 or not are_whole(column):
            continue
        levels, counts = np.unique(column, return_counts=True)
        few = 1 < len(levels) <= min(20, len(column) / 2)
        if len(levels) > 1 and levels[0] >= 1900 and levels[-1] <= 2100:
            if _YEAR.fullmatch(name) or few and np.ptp(levels) < 2 * len(levels):
                years.append(name)
        elif few and _CLASS.fullmatch(name):
            named.append(name)
        elif few and levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1:
            counted.append((i, counts.min() >= max(3, counts.max() / 4)))
    # Among many such columns, as in a questionnaire, they are the measurements.
    if len(counted) <= 2 < data.rows.width - len(counted) + 1:
        edges = (0, data.rows.width - 1)
        named += [
            data.features[i] for i, even in counted if even and (len(counted) == 1 or i in edges)
        ]
    if not (odd := named + years):
        return None
    what = " or ".join(kind for kind, found in (("class codes", named), ("years", years)) if found)
    return (
        f"Used as a feature, but looks like {what}: {listing(odd, 4)}. If that is no "
        f"measurement, set data.label={odd[0]} or data.drop={odd[0]}."
    )


def genes_in_rows(glance: Glance) -> str | None:
    data, options = glance.data, glance.options
    if options.transpose is not None or options.columns or len(data) < max(20, 2 * data.rows.width):
        return None
    columns = {data.id_name: data.ids, **data.annotations}
    naming = {name: x for name, x in columns.items() if x is not None and len(set(x[:50])) > 15}
    genes = any(
        _GENE_COLUMN.fullmatch(name) or sum(bool(_GENE.match(cell)) for cell in x[:30_000]) > 1
        for name, x in list(naming.items())[:3]
    )
    samples = np.mean([bool(_SAMPLE.match(name)) for name in data.features]) > 0.7
    if not (genes or naming and samples):
        return None
    return (
        f"The {len(data):,} rows look like genes or other features, and the columns "
        f"({listing(data.features, 3)}) like the samples. If so, set data.transpose=true; if not, "
        "data.transpose=false silences this."
    )


def annotation_samples(glance: Glance) -> str | None:
    """Columns of a transposed table that describe the features: by name, or by their numbers."""
    data, rows = glance.data, glance.sample
    if not glance.options.transpose or len(data) < 3:
        return None
    names = data.row_names(np.arange(len(data)))
    odd = [name for name in names if _ABOUT_FEATURES.fullmatch(name)]
    first = data.rows.take(np.arange(min(5, len(data) // 2))).load()
    typical, axes = (
        np.nanmedian(np.nanmean(np.abs(rows), axis=1)),
        np.mean([is_scale(row) for row in rows[:50]]),
    )
    for name, row in zip(names, first, strict=False):
        codes = (
            are_whole(row)
            and len(np.unique(row)) == len(row) > 4
            and not are_whole(np.nan_to_num(rows[-2:]))
        )
        if is_scale(row) and axes < 0.5 or np.nanmean(np.abs(row)) > 10 * typical > 0 or codes:
            odd.append(name)
    if not (odd := list(dict.fromkeys(odd))):
        return None
    return (
        f"These columns were used as samples, but may describe the features: {listing(odd)}. If "
        f"one names them, set data.id={odd[0]}; to leave them out, set {_dropping(odd[:8])}."
    )


def square_matrix(glance: Glance) -> str | None:
    n, d = glance.data.rows.shape
    if n != d or n < 3 or n > 3000:
        return None
    values = glance.sample if glance.is_whole else glance.data.rows.load()
    mirrored = np.isclose(values, values.T, rtol=1e-3) | np.isnan(values) | np.isnan(values.T)
    if not mirrored.all():
        return None
    is_correlation = np.allclose(np.diag(values), 1) and np.nanmax(np.abs(values)) <= 1.001
    kind = "a correlation matrix" if is_correlation else "a matrix of covariances or distances"
    return (
        f"The table is symmetric, like {kind}. Its rows were used as samples, which is not the PCA "
        "that it stands for. Set data.matrix=correlation or covariance, and data.n to the count of "
        "samples behind it."
    )


def _dropping(names: list[str]) -> str:
    return f'"data.drop_rows=[{",".join(map(repr, names))}]"'
