import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from helpers import normal, read_json
from pcalab.api import Metric
from pcalab.results import tabulation
from pcalab.results.answer import answer, winners
from pcalab.results.record import Goal, Record


def scored(k, folds, p=0.01, chance=10.0, goal=None):
    metric = Metric("lower", headline=True, by_fold=folds, heading="loss", chance_p="loss/chance_p")
    metrics = {"loss/pca": np.mean(folds), "loss/chance": chance}
    metrics |= {} if p is None else {"loss/chance_p": p}
    declared = {"loss/pca": metric, "loss/chance": Metric(column=False)}
    return Record({"k": k}, k=k, metrics=metrics, declared=declared, goal=goal)


def test_a_run_that_fails_its_test_is_neither_winner_nor_smallest():
    runs = [scored(1, [1, 3], p=0.2), scored(2, [1, 5]), scored(3, [0, 2], p=0.06)]
    assert winners(runs) == [[runs[1]]]
    assert "best is k=2 (3)" in answer(runs)[0] and "leaves out 2 runs" in answer(runs)[0]
    assert tabulation.table(runs)[0]["loss/chance"] == 10


@pytest.mark.parametrize(("p", "chance"), [(0.3, 10), (0.01, 2), (None, 2)])
def test_when_no_run_beats_chance_none_is_recommended(p, chance):
    runs = [scored(k, [k, k + 2], p, chance) for k in (1, 2)]
    (line,) = answer(runs)
    assert line.startswith("No run beats chance") and f"chance gives {chance}" in line
    assert winners(runs) == []
    searched = [scored(k, [k, k + 2], p, chance, Goal("loss/pca", "lower")) for k in (1, 2)]
    assert "does not beat chance" in answer(searched)[0] and winners(searched) == []


@settings(derandomize=True, max_examples=30)
@given(spread=st.floats(0, 50), errors=st.sampled_from([0.5, 0.95, 1.05, 2]))
def test_a_run_s_own_spread_never_makes_it_good_enough(spread, errors):
    best = np.array([1.0, 2, 3, 2])
    mean = 2 + errors * best.std(ddof=1) / 2
    runs = [scored(1, mean + spread * np.array([1, -1, 1, -1])), scored(2, best)]
    assert f"from the best is k={1 if errors < 1 else 2} " in answer(runs)[0]


@pytest.mark.parametrize(
    ("first", "second", "ranked"),
    [
        ({"preprocess": "none"}, {"preprocess": "log"}, False),
        ({"center": True}, {"center": False}, False),
        ({"missing": "mean"}, {"missing": "em"}, False),
        ({"top_variable.count": 2}, {"top_variable.count": 9}, False),
        ({"solver": "eig"}, {"solver": "svd"}, True),
    ],
)
def test_stored_runs_are_ranked_only_on_one_total(first, second, ranked):
    name = "variance/retained"
    runs = [
        Record(
            {"preprocess": "top_variable", **params},
            k=1,
            metrics={name: share},
            declared={name: Metric("higher", "share")},
            goal=Goal(name),
        )
        for params, share in ((first, 0.9), (second, 0.5))
    ]
    assert bool(winners(runs)) == ranked
    assert ("different totals" in answer(runs)[-1]) != ranked
    assert bool(tabulation.unit_notes(runs)) != ranked


def test_shares_are_ranked_within_each_preprocessing(cli):
    words = ["data=wine", "k=1,2", "evaluate=[variance]", "sweep.metric=variance/retained"]
    out = " ".join(cli("run", "-m", "preprocess=none,standardize", *words).out.split())
    assert "Among like runs (preprocess=standardize), the best variance is 55.4%" in out
    assert "The best" not in out and "variance (totals differ)" in out and "55.4% [2]" in out


def test_errors_of_two_derivatives_are_in_two_units(cli):
    words = ["data=spectra", "k=2", "preprocess=savgol", "evaluate=[reconstruction]"]
    words += ["savgol.derivative=1,2", "sweep.metric=reconstruction/test_mse"]
    out = " ".join(cli("run", "-m", *words).out.split())
    assert "(units differ)" in out and "[2] savgol.derivative=2" in out and "The best" not in out


@pytest.mark.parametrize(
    ("words", "heading", "total"),
    [
        (
            ["preprocess=top_variable", "top_variable.count=3"],
            "Share of the variance of the 3 selected features",
            "the variance of the 3 selected features",
        ),
        (["center=false"], "Mean square", "the sum of squares"),
    ],
)
def test_every_share_names_its_total(cli, folder, words, heading, total):
    pd.DataFrame(normal(40, 8)).add_prefix("x").to_csv("t.csv", index=False)
    words = [*words, "k=2", "evaluate=[variance,loadings,factors]", "hydra.run.dir=out"]
    out = " ".join(cli("run", "t.csv", *words).out.split())
    assert heading in out and "for 8 features" in out and f"of {total} is kept" in out
    record = read_json(folder / "out/result.json")
    assert f"% of {total}." in record["methods"]
    assert f"Share of {total} (%)" in str(record["sections"][0]["figures"])
    for book in folder.glob("out/*.xlsx"):
        assert (f"Shares are of {total}.",) in load_workbook(book)["Notes"].values


def test_another_method_s_variance_is_not_called_that_of_its_scores(cli, folder):
    words = ["data=iris", "k=2", "method=kernel_pca", "evaluate=[variance]", "hydra.run.dir=out"]
    out = " ".join(cli("run", *words).out.split())
    assert "Variance recovered" in out and "not the variance of its scores" in out
    assert "least squares recovers" in read_json(folder / "out/result.json")["methods"]


def test_calibration_on_peaches_recommends_a_run_that_beats_the_mean(cli, shared):
    words = [shared / "jobs/peach.csv", "data.target=Brix", "preprocess=none", "k=1,4"]
    out = " ".join(cli("sweep", "calibration", *words).out.split())
    assert "PCA RMSE cannot be told from the best is k=4" in out
