"""What an evaluator says about a metric, so that runs can be compared by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..base.errors import Failure
from ..base.messages import Message


@dataclass(frozen=True)
class Metric:
    """A declaration. With `by_fold`, a sweep can tell a real difference from luck."""

    better: Literal["higher", "lower"] | None = None
    unit: str = ""  # "share" is shown as a percentage. Runs in different units are ranked apart.
    headline: bool = False  # a sweep names its winner
    by_fold: Sequence[float] = ()  # its value on each held-out fold
    fold_rows: Sequence[float] = ()  # the rows in each, if they differ
    # How the folds add up. "hits" is a mean that is the share of rows that were right.
    pooled: Literal["mean", "hits", "root_mean_square"] = "mean"
    column: bool = True  # false keeps it out of a sweep's table and report
    heading: str = ""  # of its column; by default its name
    title: str = ""  # in a sentence; by default its heading
    baseline_of: str = ""  # a metric in whose plot this one is a dashed line
    refitted: bool = True  # false if the folds are slices of one held-out set
    stands_for: str = ""  # a metric that takes its place, and its headline, in runs without it
    k_from: str = ""  # a metric that holds the k it was measured with, if that is not the run's
    chance_p: str = ""  # a metric that holds its p-value against chance
    # The config keys and plugins that decide its total or its unit. Runs that differ in one, or in
    # the options of a plugin that one names, are ranked apart.
    depends_on: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("by_fold", "fold_rows"):
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))
        object.__setattr__(self, "depends_on", tuple(self.depends_on))
        if self.better not in ("higher", "lower", None) or (self.headline and not self.better):
            raise Failure('A Metric takes better="higher" or "lower", and a headline needs one.')
        if self.fold_rows and len(self.fold_rows) != len(self.by_fold):
            raise Failure("A Metric's fold_rows and by_fold must have the same length.")


def variance_in_words(centred: bool, selected: int | None) -> str:
    """Name the total of which the components' shares are shares.

    Args:
        centred: Whether the data was centred.
        selected: The number of features that preprocessing kept, or None if it kept them all.

    Returns:
        A message such as "the variance" or "the sum of squares of the 2 selected features".
    """
    if centred:
        total = Message("metrics.variance", "the variance")
    else:
        total = Message("metrics.sum_of_squares", "the sum of squares")
    if not selected:
        return total
    if selected == 1:
        return Message("metrics.of_one_feature", "{total} of the selected feature", total=total)
    template = "{total} of the {count:,} selected features"
    return Message("metrics.of_features", template, total=total, count=selected)
