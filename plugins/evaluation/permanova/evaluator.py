"""Do the label's groups differ? Permutational analysis of variance, on all the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Block,
    Context,
    Count,
    Dataset,
    Evaluation,
    Evaluator,
    Metric,
    Plot,
    Series,
    Skip,
    UserError,
    dense,
    is_sparse,
    listing,
    match_names,
    plural,
    require,
    scatter,
    seeded_choice,
    unknown,
)

from .design import Design, codes_of, indicators, means_by
from .permutation_test import Outcome, PermutationTest

LEVEL = 0.05
MOST_LABELS = 100
MANY_NUMBERS = 10
NOTABLE_SPREAD = 1.1  # the widest group's over the narrowest's


@dataclass(frozen=True)
class Permanova(Evaluator):
    """Whether the label's groups differ, by Euclidean distance on the preprocessed features."""

    name = "permanova"

    adjust: tuple[str, ...] = ()  # batches, pairings or covariates to take out first
    permutations: Count = 999
    max_rows: Count | None = None  # by default 20,000, and down to 2,000 for wide data

    def claimed_columns(self) -> Sequence[str]:
        return self.adjust

    def suggestion(self, context: Context) -> str | None:
        data = context.data
        if data.labels is None or data.rowless or data.weights is not None or data.image_shape:
            return None
        if not 1 < len(set(data.labels) - {""}) <= min(MOST_LABELS, len(data) - 1):
            return None
        return '"also=[permanova]" tests whether the groups differ.'

    def evaluate(self, context: Context) -> Evaluation:
        if context.data.labels is None:
            raise Skip("it compares the groups of a label; name one with data.label")
        # Judged on all the rows: in a sample, the numbers of pairs would hardly repeat.
        covariates = [name for name, x in self._columns(context.data).items() if _is_covariate(x)]
        affordable = int(np.clip(4e6 // context.matrix.shape[1], 2000, 20_000))
        context = context.training.sample(self.max_rows or affordable, "labels")
        data = self._complete_rows(context.data)
        columns = self._columns(data)
        factors = [_codes(values) for name, values in columns.items() if name not in covariates]
        labels = _codes(data.labels)
        if not 1 <= labels.max() < MOST_LABELS:
            count = plural(int(labels.max()) + 1, "group")
            raise Skip(f"it compares 2 to {MOST_LABELS} groups, and {data.label_name} has {count}")
        numbers = np.column_stack(
            [np.empty((len(data), 0)), *(_scaled(columns[x]) for x in covariates)]
        )
        design = Design(indicators(labels), factors, numbers)
        _check(design, data.label_name, list(columns))

        points = _coordinates(context.model.prepare(data.rows.load().astype(float)))
        adjusted = design.adjusted(points)
        total = float(np.vdot(points, points))
        left = float(np.vdot(adjusted, adjusted))
        if left <= 1e-20 * total:
            raise Skip("the rows do not vary, apart from what permanova.adjust takes out")
        fitted = design.effect @ (design.effect.T @ adjusted)
        explained = float(np.vdot(fitted, fitted))
        f = design.f_ratios(adjusted, np.arange(len(data))[np.newaxis]).item()
        test = PermutationTest.of(design, _groups(data), points)
        outcome = test.run(points, self.permutations, context.seed)

        sizes = np.bincount(labels)[labels]
        # A small group's centre lies nearer to its own rows than the true centre does.
        distances = np.linalg.norm(adjusted - fitted, axis=1)
        distances = (distances * np.sqrt(sizes / np.maximum(sizes - 1, 1)))[:, np.newaxis]
        spreads = means_by(labels, distances).ravel()
        spread_p = test.run(distances, self.permutations, context.seed).p

        after = f", after {listing(list(columns))}" if columns else ""
        of_rest = f" ({explained / left:.1%} of what is left)" if columns else ""
        degrees = ", ".join(map(str, design.degrees))
        evidence = (
            f"{data.label_name} explains {explained / total:.1%} of the variance{after}{of_rest}; "
            f"F({degrees}) = {f:.2f}, p = {outcome.p:.3g}"
        )
        shuffling = _shuffling(test, outcome, [name for name in columns if name not in covariates])
        findings = [*_verdict(outcome, evidence), shuffling]
        if covariates:
            findings.append(f"Taken out as a straight line: {listing(covariates)}.")
        names = np.unique(data.labels)
        findings += _spread_finding(names, spreads, spread_p)
        if lacking := len(context.data) - len(data):
            findings.append(f"Left out for a gap in the design: {plural(lacking, 'row')}.")
        metrics = {"f": f, "r2": explained / total, "p": outcome.p, "spread_p": spread_p}
        return Evaluation(
            metrics={f"permanova/{name}": float(value) for name, value in metrics.items()},
            declared={
                "permanova/r2": Metric("higher", unit="share", heading="R2"),
                "permanova/p": Metric("lower", heading="p"),
                "permanova/f": Metric("higher", column=False),
                "permanova/spread_p": Metric("higher", column=False),
            },
            tables={
                "permanova": _table(design, data.label_name, list(columns), total, left, metrics),
                "permanova_groups": {
                    "group": names,
                    "rows": np.bincount(labels),
                    "spread": spreads,
                },
            },
            figures=[
                _chance_plot(outcome),
                *_adjusted_plot(adjusted, data, list(columns), context.seed),
            ],
            findings=[*findings, *context.sample_note()],
            methods=(
                f"The groups of {data.label_name} were compared by PERMANOVA (Anderson, 2001) on "
                f"Euclidean distances{after}, with {_count(outcome)}, and their spreads by "
                "PERMDISP (Anderson, 2006)."
            ),
        )

    def _columns(self, data: Dataset) -> dict[str, Array]:
        names = list(data.annotations)
        found = {}
        for wanted in self.adjust:
            if match_names([wanted], [data.label_name]) != [None]:
                raise UserError(
                    f"permanova.adjust names the label, {wanted}. Name a batch or a pairing there."
                )
            (at,) = match_names([wanted], names)
            if at is None:
                raise unknown("permanova.adjust column", wanted, [*names, *data.features])
            found[names[at]] = data.annotations[names[at]]
        return found

    def _complete_rows(self, data: Dataset) -> Dataset:
        known = np.all([x != "" for x in (data.labels, *self._columns(data).values())], axis=0)
        if not known.any():
            raise Skip("no row has a label and a value in each column of permanova.adjust")
        return data if known.all() else data.take(np.flatnonzero(known))


def _codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _groups(data: Dataset) -> Array | None:
    """A row with no group stands alone."""
    if data.groups is None:
        return None
    return codes_of(_codes(data.groups), np.where(data.groups == "", np.arange(len(data)), -1))


def _scaled(column: Array) -> Array:
    numbers = column.astype(float)
    return (numbers - numbers.mean()) / (numbers.std() or 1)


def _is_covariate(column: Array) -> bool:
    """Whether it holds many different numbers, which are not those of pairs or other equal sets."""
    column = column[column != ""]
    try:
        numbers = column.astype(float)
    except ValueError:
        return False
    values, counts = np.unique(numbers, return_counts=True)
    if not np.isfinite(values).all() or len(values) <= min(MANY_NUMBERS, max(2, len(column) / 2)):
        return False
    usual = np.bincount(counts).argmax()
    numbers_sets = usual > 1 and np.mean(counts == usual) >= 0.75 and not np.any(values % 1)
    return not numbers_sets


def _check(design: Design, label: str, adjust: list[str]) -> None:
    own, residual = design.degrees
    if not own:
        raise Skip(
            f"{label} follows from {listing(adjust)}, so their effects cannot be told apart. "
            "If that column names subjects that each have one label, give it as data.groups"
        )
    if residual < 1:
        raise Skip(f"there are no more rows than terms in {listing([label, *adjust])}")


def _coordinates(prepared: Block) -> Array:
    """Centred points with the rows' distances, in no more columns than there are rows."""
    n, d = prepared.shape
    require(40 * n * min(n, d), "permanova with this permanova.max_rows")
    if not is_sparse(prepared) or d <= n:
        prepared = dense(prepared)
        prepared = prepared - prepared.mean(axis=0)
    if d <= n:
        return prepared
    products = dense(prepared @ prepared.T)
    products = products - products.mean(axis=0)
    values, vectors = np.linalg.eigh(products - products.mean(axis=1, keepdims=True))
    kept = values > 1e-13 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def _verdict(outcome: Outcome, evidence: str) -> list[str]:
    if outcome.p < LEVEL:
        return [f"The groups differ: {evidence}."]
    if outcome.least_p < LEVEL:
        return [f"No difference between the groups was shown: {evidence}."]
    if not outcome.exact:
        return [f"{evidence}. Raise permanova.permutations: so few allow no p below {LEVEL}."]
    best = "No other arrangement of the labels parts the groups better, but the"
    return [
        f"Too few samples to tell whether the groups differ: {evidence}.",
        f"{best if outcome.p == outcome.least_p and outcome.observed > 1 else 'The'} design is "
        f"too small for any p below {LEVEL}: the least that it can give is {outcome.least_p:.3g}. "
        "So this p is no sign that the groups are alike. It takes more independent samples, such "
        "as 6 pairs, or 4 in each of two groups.",
    ]


def _count(outcome: Outcome) -> str:
    count = len(outcome.shuffled)
    return f"all {count:,} arrangements" if outcome.exact else f"{count - 1:,} permutations"


def _shuffling(test: PermutationTest, outcome: Outcome, factors: list[str]) -> str:
    inside = f" within {listing(factors)}" if factors else ""
    how = {
        "rows": f"of the labels{inside}",
        "inside groups": "of the labels within each set of related rows",
        "whole groups": f"of {len(test.design.tested):,} sets of related rows, each as its mean",
    }
    return f"p is from {_count(outcome)} {how[test.scheme]}."


def _spread_finding(names: Array, spreads: Array, p: float) -> list[str]:
    widest, narrowest = spreads.argmax(), spreads.argmin()
    if p >= LEVEL or spreads[widest] < NOTABLE_SPREAD * spreads[narrowest]:
        return []
    return [
        f"The groups differ in spread (PERMDISP, p = {p:.3g}): rows lie {spreads[widest]:.3g} from "
        f"their centre in {names[widest]}, and {spreads[narrowest]:.3g} in {names[narrowest]}. "
        "That can move PERMANOVA's p too, above all if the groups are of unequal size."
    ]


def _table(
    design: Design, label: str, adjust: list[str], total: float, left: float, found: dict
) -> dict[str, list]:
    """The analysis of variance."""
    own, residual = design.degrees
    whole = len(design.tested) - 1
    explained = found["r2"] * total
    terms = [
        (" + ".join(adjust), whole - own - residual, total - left, np.nan, np.nan),
        (label, own, explained, found["f"], found["p"]),
        ("residual", residual, left - explained, np.nan, np.nan),
        ("total", whole, total, np.nan, np.nan),
    ]
    term, df, squares, f, p = map(list, zip(*(terms if adjust else terms[1:]), strict=True))
    shares = [value / total for value in squares]
    return {"term": term, "df": df, "sum_of_squares": squares, "r2": shares, "f": f, "p": p}


def _chance_plot(outcome: Outcome) -> Plot:
    counts, edges = np.histogram(outcome.shuffled, bins=40, range=(0, outcome.shuffled.max() or 1))
    bars = Series("Shuffled labels", (edges[:-1] + edges[1:]) / 2, counts, "bars")
    return Plot(
        "Do the groups differ more than by chance?",
        "Pseudo-F",
        "Arrangements",
        [bars],
        caption="The groups differ if the observed value lies beyond nearly all the shuffled ones.",
        marks={"Observed": outcome.observed},
    )


def _adjusted_plot(adjusted: Array, data: Dataset, adjust: list[str], seed: int) -> list[Plot]:
    """With nothing taken out, the run's own scores are this picture."""
    if not adjust or adjusted.shape[1] < 2:
        return []
    axes = np.linalg.eigh(adjusted.T @ adjusted)[1][:, :-3:-1]
    shown = seeded_choice(len(adjusted), MOST_POINTS, seed)
    series = scatter(adjusted[shown] @ axes, data.row_names(shown), data.labels[shown])
    caption = f"The principal components of what is left after {listing(adjust)}."
    return [Plot("The groups after adjustment", "PC1", "PC2", series, caption, equal=True)]
