import numpy as np
import pytest

from helpers import experiment, normal, reference
from pcalab.api import Dataset, Rows, UserError
from pcalab.base.resources import using
from pcalab.evaluation.folds import CrossValidation, cut_folds, cut_once

LABELS, GROUPS = np.arange(60) % 3, np.arange(60) // 5


def data(**roles):
    return Dataset("test", Rows.of(normal(60, 2)), **roles)


def test_folds_are_stratified_and_each_repeat_tests_every_row_once():
    folds = cut_folds(data(labels=LABELS), CrossValidation(5, 2), 0)[0]
    assert (sum(fold.test.astype(int) for fold in folds) == 2).all()
    assert all((np.bincount(LABELS[fold.test]) == 4).all() for fold in folds)
    assert len({fold.key for fold in folds}) == 10


@pytest.mark.parametrize("labels", [None, LABELS])
@pytest.mark.parametrize(
    "cv", [CrossValidation(), CrossValidation("loo"), CrossValidation(3, 1, True)]
)
def test_a_group_is_never_split(labels, cv):
    grouped = data(labels=labels, groups=GROUPS)
    for fold in cut_folds(grouped, cv, 0)[0] + cut_once(grouped, cv, 0)[0]:
        assert fold.test.any() and not set(GROUPS[fold.train]) & set(GROUPS[fold.test])


@pytest.mark.parametrize(("count", "expected"), [(5, 5), ("loo", 58)])
def test_ordered_folds_train_only_on_the_past(count, expected):
    folds = cut_folds(data(labels=LABELS), CrossValidation(count, ordered=True), 0)[0]
    assert len(folds) == expected and folds[-1].test[-1]
    assert all(np.flatnonzero(fold.train).max() < fold.test.argmax() for fold in folds)


SERIES, HALVES = np.cumsum(normal(120, 6), axis=0), np.repeat(["a", "b"], 60)


def test_leave_one_out_wins_over_the_guess_of_a_time_series():
    errors = []
    for i, row in enumerate(SERIES):
        others = np.delete(SERIES, i, axis=0)
        axes, centred = reference(others)[1][:2], row - others.mean(axis=0)
        errors.append(np.mean((centred - centred @ axes.T @ axes) ** 2))
    run = experiment(SERIES, HALVES, k=2, cv={"folds": "loo"})
    assert run.metrics["reconstruction/test_mse"] == pytest.approx(np.mean(errors))
    assert run.metrics["accuracy/pca"] > 0.5
    assert "validation.leave_one_out_in_time" in run.warning_ids


@pytest.mark.parametrize(
    ("cv", "count"),
    [
        ({"folds": "loo", "serial": True}, 120),
        ({"folds": 120}, 120),
        ({"folds": 7, "repeats": 2}, 14),
    ],
)
def test_blocks_of_time_are_as_many_as_the_user_asks_for(cv, count):
    run = experiment(
        SERIES, HALVES, k=2, cv=cv, evaluate=["classifier"], classifier={"model": "lda"}
    )
    assert len(run.evaluations["classifier"].declared["accuracy/pca"].by_fold) == count


def test_folds_that_would_not_fit_in_memory_are_refused():
    many = Dataset("test", Rows.of(normal(100_000, 2)), groups=np.arange(100_000) // 25)
    with using(memory=64_000_000), pytest.raises(UserError, match="4,000 folds needs about 800 MB"):
        cut_folds(many, CrossValidation("loo"), 0)
