from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import pcalab
from pcalab.api import Metric, Result, Results
from pcalab.results import comparison, tabulation
from pcalab.results.answer import answer, conclusion
from pcalab.results.intervals import difference
from pcalab.results.record import Record
from pcalab_plugins.library.figures.palette import look_of
from pcalab_plugins.library.figures.sweep_plots import curves
from pcalab_plugins.outputs.report.sweep_page import sweep_page


def run(value, k=1, folds=(), path="a/samples.csv", **params):
    return Record(
        {"k": k, "data.path": path, **params},
        k=k,
        explained_variance=[1.0] * k,
        explained_variance_ratio=[0.1] * k,
        data_name="samples",
        fingerprint=path,
        metrics={"score": value},
        declared={"score": Metric("higher", headline=True, by_fold=folds)},
    )


def test_the_best_mean_wins_and_no_seed_is_named():
    scores = {1: [9.0, 1.0, 2.0], 2: [5.0, 6.0, 7.0]}
    runs = [run(x, k, seed=i) for k in scores for i, x in enumerate(scores[k])]
    line, *details = answer(runs)
    assert line.arguments["value"] == "6 ± 1"
    assert line.arguments["run"] == "k=2"
    assert line.arguments["ending"].id == "best_run.tie"
    assert [detail.id for detail in details] == ["best_run.seeds", "best_run.lead"]
    assert conclusion(runs).order == ("score", "higher")
    low, high = stats.ttest_rel(scores[2], scores[1]).confidence_interval()
    gap = difference(*comparison.settings(runs)[::-1], "score")
    assert (gap.low, gap.high) == pytest.approx((low, high))
    header, _, second = tabulation.as_text(tabulation.table(runs), runs)
    assert header[1:] == ["k", "seeds", "score"] and second[1:] == ["2", "3", "6 ± 1"]
    (series,) = curves(runs).figures[0]["series"]
    assert series["y"] == [4, 6] and series["low"][1] == 5


def test_seeds_alone_give_a_mean_and_no_winner():
    runs = [run(x, seed=i) for i, x in enumerate([5.0, 6.0, 7.0])]
    (line,) = answer(runs)
    assert line.id == "description.seeds"
    assert line.arguments["value"] == "6 ± 1"


def test_a_steady_loss_on_the_same_folds_is_no_draw():
    best = np.array([1.0, 5, 9, 3, 7])
    behind = best - [0.5, 0.4, 0.6, 0.5, 0.5]
    runs = [run(behind.mean(), 1, behind), run(best.mean(), 2, best)]
    assert answer(runs)[0].arguments["ending"].id == "best_run.needs_k"


def test_files_of_one_name_and_long_legends_are_told_apart():
    runs = [
        run(k + i, k, path=path, option="x" * 50 + str(i))
        for path in ("a/samples.csv", "b/samples.csv")
        for i in (1, 0)
        for k in (1, 2)
    ]
    assert [line.arguments["scope"] for line in answer(runs)] == ["a/samples.csv", "b/samples.csv"]
    first, _ = curves(runs).figures
    assert len({one["name"][:40] for one in first["series"]}) == 2
    assert first["series"][-1]["y"] == [2, 3]  # the winner is drawn last


def test_a_line_keeps_its_colour_and_a_baseline_takes_nobody_s():
    runs = [
        run(k + (path[0] == option), k, path=path, option=option)
        for path in ("a/x.csv", "b/x.csv")
        for option in "ab"
        for k in (1, 2)
    ]
    for one in runs:
        one.metrics["floor"], one.declared["floor"] = 0.5, Metric(baseline_of="score")
    first, second = (
        {line["name"]: look_of(line, i, "o")[1] for i, line in enumerate(figure["series"])}
        for figure in curves(runs).figures
    )
    assert list(first) != list(second) and first == second and len(set(first.values())) == 3


def test_baselines_are_named_by_what_moves_them_and_differ_in_their_marks():
    runs = [run(k + a, k, a=a, b=b) for a in (1, 2) for b in (1, 2) for k in (1, 2)]
    for one in runs:
        one.metrics |= {"low": one.params["b"], "top": 9 + one.params["b"]}
        one.declared |= dict.fromkeys(("low", "top"), Metric(baseline_of="score"))
    traces = curves(runs).figures[0]["series"]
    names = ["a tie: a=1 b=1,2", "a tie: a=2 b=1,2", "low, b=1", "low, b=2", "top, b=1", "top, b=2"]
    assert [trace["name"] for trace in traces] == names
    assert len({look_of(x, i, "os^vD") for i, x in enumerate(traces)}) == 6


def test_a_report_counts_deleted_runs():
    parts = SimpleNamespace(uri="http://127.0.0.1:1", with_figures=lambda record: record)
    page = sweep_page(Results(Result(replace(run(k, k), deleted=2), parts) for k in (1, 2)))
    assert "has 2 deleted runs" in page


def test_solvers_are_drawn_against_passes_and_time():
    runs = [run(1.0, solver=name, seed=seed) for name in ("svd", "power") for seed in (0, 1)]
    for one in runs:
        one.metrics |= {"solver/passes": 1, "solver/seconds": 2.0, "solver/residual": 0.0}
    for one, residuals in zip(runs[2:], ([0.5, 0.1], [0.3]), strict=True):
        steps = list(range(1, len(residuals) + 1))
        one.curves = {f"solver/convergence_{cost}": steps for cost in ("passes", "seconds")}
        one.curves["solver/convergence"] = residuals
    passes, seconds = curves(runs).figures[-2:]
    assert passes["series"][1]["y"] == [0.4, 0.2] and seconds["series"][0]["x"] == [2]


def test_a_method_s_time_is_its_own():
    runs = [run(1.0, method=name) for name in ("pca", "sparse_pca")]
    for one in runs:
        one.metrics["solver/seconds"] = 0.0025
    runs[1].metrics["method/fit_seconds"] = 234.0
    rows = tabulation.table(runs)
    assert [row["method/fit_seconds"] for row in rows] == [0.0025, 234]
    assert "solver/seconds" not in rows[0]


def test_results_in_memory_are_compared_and_drawn_into_own_axes():
    results = [
        pcalab.analyze("iris", k=k, seed=seed, evaluate=["classifier"])
        for k in (1, 3)
        for seed in (0, 1)
    ]
    found = pcalab.compare(results)
    scores = np.reshape([x.metrics["accuracy/pca"] for x in results], (2, 2))
    assert list(found.summary["accuracy/pca"]) == pytest.approx(scores.mean(axis=1))
    assert list(found.summary["accuracy/pca_std"]) == pytest.approx(scores.std(axis=1, ddof=1))
    assert len(found.table) == 4 and "best_run.lead" in [line.id for line in found.answer]
    assert "±" in repr(found)
    assert "variance" not in pcalab.compare(results, metric="accuracy/raw").answer[0]
    figure = Figure((9, 4))
    left, right = figure.subplots(1, 2)
    assert found.plot(ax=left) is figure is results[2].plot("biplot", ax=right)
    assert left.lines[0].get_ydata() == pytest.approx(100 * scores.mean(axis=1))
    assert right.collections and list(figure.get_size_inches()) == [9, 4]
    with pytest.raises(pcalab.UserError, match="3d"):
        results[2].plot("scores_3d", ax=left)
