"""Decide which rows of a run are held out: cross-validation folds, or a fixed split."""

from dataclasses import dataclass, replace

from ..base.cache import Cache
from ..base.errors import warn
from ..base.messages import Message
from ..data.dataset import Dataset
from .copies import MATTERS, with_copies_grouped
from .folds import CrossValidation, Fold, cut_folds, cut_once
from .leaks import describe_leak
from .serial import is_serial

FEW_ROWS = 20_000  # in more rows, copies are sought only in the sample that an evaluator takes
_TIME_BLOCKS = Message(
    "validation.time_blocks",
    "Neighbouring rows resemble each other, as in a time series, so the held-out rows are blocks "
    "of time. cv.serial=false shuffles them.",
)
_LEAVE_ONE_OUT_IN_TIME = Message(
    "validation.leave_one_out_in_time",
    "Neighbouring rows resemble each other, as in a time series, so leave-one-out flatters the "
    "scores. cv.folds=5 holds out blocks of time.",
)


@dataclass(frozen=True, eq=False)
class Validation:
    """The rows of a run, and the way in which some of them are held out."""

    data: Dataset
    cv: CrossValidation
    seed: int
    cache: Cache
    held_out: str | None  # the split that takes the place of the folds, if there is one
    grouping: str = ""  # the warning to give if pcalab grouped copies of rows
    guessed_serial: bool = False  # `cv.serial` was found from the data and not set by the user

    @classmethod
    def of(cls, data: Dataset, cv: CrossValidation, seed: int, cache: Cache) -> "Validation":
        """Look for copies of rows and for a time order, and return the plan that respects them."""
        plan = cls(data, cv, seed, cache, "validation" if data.has("validation") else None)
        if len(data) <= FEW_ROWS and data.rows.array is not None:
            plan = plan.with_rows(data)
        if cv.serial != "auto" or cv.ordered:
            return plan
        training = among(plan.data, cache, "train")
        serial = cache.get((plan.data.fingerprint, "serial"), lambda: is_serial(training))
        return replace(plan, cv=replace(cv, serial=serial), guessed_serial=True)

    def with_rows(self, data: Dataset) -> "Validation":
        """Return this plan for other rows, in which copies of a row are held out together."""
        if self.held_out:  # no folds are cut, so copies need no groups
            return replace(self, data=data)
        key = data.fingerprint, "copies"
        grouped, grouping = self.cache.get(key, lambda: with_copies_grouped(data))
        return replace(self, data=grouped, grouping=grouping or self.grouping)

    @property
    def large(self) -> bool:
        rows = self.data.rows
        return len(rows) > 1e6 or rows.entries * (10 if rows.sparse else 1) > 2e8

    @property
    def in_time_order(self) -> bool:
        return self.cv.ordered or self.cv.serial is True

    def folds(self) -> list[Fold]:
        """Cut the folds, and warn of whatever pcalab decided about them by itself."""
        if self.held_out:
            return [Fold(self.data.split == "train", self.data.split == self.held_out)]
        if self.grouping:
            warn(self.grouping)
        cv = self.cv
        if self.guessed_serial and cv.serial:
            if cv.folds == "loo" and not self.large:  # the user's key wins over the guess
                cv = replace(cv, serial=False)
            warn(_TIME_BLOCKS if cv.serial else _LEAVE_ONE_OUT_IN_TIME)
        key = self.data.fingerprint, cv, self.seed
        if self.large:
            return self.cache.get(key, lambda: [cut_once(self.data, cv, self.seed)])
        return self.cache.get(key, lambda: cut_folds(self.data, cv, self.seed))

    def leak(self) -> str | None:
        """Describe a leak through copies, which only the user's split or groups can cause."""
        if not self.held_out and (self.data.groups is None or self.grouping):
            return None
        key = self.data.fingerprint, self.cv, self.seed, self.held_out, "leak"
        return self.cache.get(key, lambda: describe_leak(self.data, self.folds(), MATTERS))


def among(data: Dataset, cache: Cache, *splits: str) -> Dataset:
    """Return the rows that belong to these splits. Without a split, that is all the rows."""
    if data.split is None:
        return data
    return cache.get((data.fingerprint, splits), lambda: data.among(*splits))
