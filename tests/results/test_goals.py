"""A sweep that states what it compares: two metrics, a bound, or repeated timings."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from pcalab import UserError
from pcalab.api import Metric
from pcalab.config.keys import Sweeping
from pcalab.registry.options import construct
from pcalab.results.answer import answer, conclusion, goal_error, winners
from pcalab.results.brief_table import MOST_ROWS, brief_table
from pcalab.results.goal import Bound, Goal
from pcalab.results.intervals import difference
from pcalab.results.record import Record, Section
from pcalab_plugins.library.figures.sweep_plots import curves

PAIR = ("score/a", "score/b")
NOISE = np.array([0.01, -0.01, 0.02, -0.02, 0])
HARD_FOLDS = np.array([0.2, -0.2, 0.1, -0.1, 0])  # which both metrics share


def paired(k, a, b, goal, **params):
    """Return a run with two metrics, whose means over five folds are `a` and `b`."""
    folds = dict(zip(PAIR, (a + HARD_FOLDS + k * NOISE, b + HARD_FOLDS), strict=True))
    return Record(
        {"k": k, **params},
        k=k,
        goal=goal,
        metrics=dict(zip(PAIR, (a, b), strict=True)),
        declared={
            name: Metric("higher", "share", by_fold=values, heading=f"{name[-1].upper()} score")
            for name, values in folds.items()
        },
        sections=[Section("judge", ["headline", f"why {k}"], [], metrics=PAIR)],
    )


def timed(solver, readings, error):
    declared = {"time": Metric("lower", "s", readings=readings), "error": Metric("lower")}
    return Record(
        {"k": 1, "solver": solver},
        k=1,
        goal=Goal("time", require="error <= 1e-6"),
        metrics={"time": float(np.median(readings)), "error": error},
        declared=declared,
    )


def kept(k, share, goal=None):
    declared = {"kept": Metric("higher", "share")}
    return Record(
        {"k": k}, k=k, n_features=9, goal=goal, metrics={"kept": share}, declared=declared
    )


@pytest.mark.parametrize("pair", [PAIR, PAIR[::-1]])
def test_two_metrics_are_compared_in_every_run_on_the_same_folds(pair):
    goal = Goal(compare=pair)
    runs = [paired(1, 0.6, 0.5, goal), paired(2, 0.7, 0.4, goal), paired(3, 0.51, 0.5, goal)]
    first, why, ties, _ = answer(runs)
    assert first.id == "head_to_head.wins"
    assert [first.arguments[key] for key in ("first", "count", "run")] == ["A", 2, "k=2"]
    assert why.arguments["finding"] == "why 2"
    assert ties.arguments["count"] == 1
    assert winners(runs) == [[runs[1]]]
    gap = difference(runs[0], runs[0], *PAIR)
    expected = stats.ttest_rel(*(runs[0].declared[name].by_fold for name in PAIR))
    assert (gap.low, gap.high) == pytest.approx(expected.confidence_interval())


def test_a_loss_is_said_and_a_sweep_of_ties_has_no_winner():
    goal = Goal(compare=PAIR)
    mixed = [paired(1, 0.6, 0.5, goal), paired(2, 0.3, 0.5, goal)]
    assert answer(mixed)[1].arguments["runs"] == "k=2"
    level = [paired(1, 0.51, 0.5, goal), paired(2, 0.49, 0.5, goal)]
    assert answer(level)[0].id == "head_to_head.all_tie"
    assert winners(level) == []


def test_the_evaluator_s_own_interval_decides_a_comparison_and_its_order():
    run = paired(1, 0.6, 0.5, Goal(compare=PAIR))
    run.metrics |= {"score/b_minus_a": -0.1, "score/b_minus_a_low": -0.3}
    run.metrics["score/b_minus_a_high"] = 0.1
    assert answer([run])[0].id == "head_to_head.all_tie"
    assert conclusion([run]).order == ("score/b_minus_a", "lower")


@pytest.mark.parametrize(("best_b", "expected"), [(0.9, "best_wins"), (0.705, "best_tie")])
def test_two_metrics_meet_at_their_own_best_settings(best_b, expected):
    goal = Goal(PAIR[0], rival=PAIR[1])
    runs = [paired(1, 0.7, 0.2, goal), paired(2, 0.3, best_b, goal)]
    first = answer(runs)[0]
    assert first.id == f"head_to_head.{expected}"
    assert [first.arguments[key] for key in ("first", "run", "other_run")] == ["B", "k=2", "k=1"]
    assert conclusion(runs).order == ("score/b", "higher")
    assert winners(runs)[0][0] is runs[1]
    assert [series["name"] for series in curves(runs).figures[0]["series"]] == ["A", "B"]


def test_the_fastest_run_that_meets_the_bound_wins_and_close_timings_tie():
    runs = [
        timed("rough", [0.1, 0.1, 0.1], 0.5),
        timed("slow", [2.0, 2.1, 2.2], 0),
        timed("disturbed", [1.0, 3.0, 3.1], 1e-9),
        timed("fast", [0.9, 1.0, 9.0], 1e-9),
    ]
    assert winners(runs) == [[runs[3], runs[2]]]
    assert answer(runs)[0].id == "best_run.bounded"
    groups = [series["x"] for series in curves(runs).figures[0]["series"]]
    assert groups == [["solver=fast", "solver=disturbed"], ["solver=slow"], ["solver=rough"]]


def test_no_run_wins_if_none_meets_the_bound():
    runs = [timed("a", [1.0], 0.5), timed("b", [2.0], 0.1)]
    (line,) = answer(runs)
    assert line.id == "bound.none"
    assert line.arguments["run"] == "solver=b"
    assert winners(runs) == []


def test_a_bound_alone_names_the_smallest_k_or_else_the_misses():
    goal = Goal(require="kept>=90%")
    runs = [kept(1, 0.5, goal), kept(2, 0.9, goal), kept(3, 1, goal)]
    assert winners(runs) == [[runs[1]]]
    runs = [replace(run, goal=Goal(require="kept<0.6")) for run in runs]
    assert answer(runs)[0].arguments["runs"] == "k=2,3"


def test_a_sweep_over_k_without_an_outcome_has_a_sentence_and_a_chart():
    runs = [kept(k, share) for k, share in ((1, 0.4), (2, 0.6), (3, 0.9), (9, 1))]
    assert answer(runs)[0].arguments["ending"].arguments["k"] == 3
    assert conclusion(runs).order == ("kept", "higher")
    assert winners(runs) == []
    assert curves(runs, only_telling=True).figures[0]["series"][0]["x"] == [1, 2, 3, 9]


def test_two_shares_that_keep_the_same_k_are_no_tie():
    runs = [replace(kept(2, 0.9, Goal("kept")), params={"k": share}) for share in (0.7, 0.8)]
    assert answer(runs)[0].arguments["ending"] == ""


def test_two_points_get_a_chart_only_against_k():
    over_k = [paired(k, 0.6, 0.5, None) for k in (1, 2)]
    assert len(curves(over_k, only_telling=True).figures) == 1
    other = [paired(1, 0.6, 0.5, None, option=option) for option in "xy"]
    assert curves(other, only_telling=True).figures == []
    assert [figure["id"] for figure in curves(other).figures] == ["score_a", "score_b"]


def test_a_long_table_keeps_its_best_rows():
    runs = [kept(k, 1 - abs(k - 20) / 100, Goal("kept")) for k in range(1, 31)]
    table = brief_table(runs, conclusion(runs))
    assert len(table.rows) == MOST_ROWS
    assert all(abs(int(row[1]) - 20) <= MOST_ROWS / 2 for row in table.rows)
    assert table.note.arguments["count"] == 30 - MOST_ROWS


def test_a_goal_survives_storage_and_the_answer_follows_the_language():
    goal = Goal(compare=PAIR, question="谁更好？")
    runs = [replace(paired(k, 0.6, 0.5, goal), language="zh") for k in (1, 2)]
    stored = [Record.parse(run.to_json()) for run in runs]
    assert conclusion(stored).question == "谁更好？"
    assert answer(stored) == answer(runs)
    assert "A 有 2 次优于 B" in answer(stored)[0]


def test_only_like_metrics_can_be_compared():
    runs = [timed("a", [1.0], 0.5)]
    assert "same unit" in str(goal_error(runs, Goal(compare=("time", "error"))))
    assert "Did you mean 'error'" in str(goal_error(runs, Goal(require="eror<1")))
    assert goal_error(runs, Goal("time", require="error<1")) is None


def test_a_bound_takes_a_percentage():
    assert Bound.parse(" a/b >= 99.9% ") == Bound("a/b", ">=", 0.999)


@pytest.mark.parametrize(
    "keys",
    [
        {"require": "error"},
        {"require": "error<nan"},
        {"require": "error==1"},
        {"require": "test/error<1"},
        {"compare": ["a"]},
        {"compare": ["a", "a"]},
        {"metric": ["a", "b", "c"]},
        {"metric": ["a", "test/b"]},
    ],
)
def test_a_faulty_key_is_named_in_its_error(keys):
    with pytest.raises(UserError, match=f"sweep.{next(iter(keys))}"):
        construct(Sweeping, keys, "sweep").goal().check()


def scored(k, score, goal, chance=0.5, **fields):
    metrics = {"score/a": score, "score/b": score - 0.2, "score/chance": chance}
    declared = dict.fromkeys(PAIR, Metric("higher", "share", by_fold=score + HARD_FOLDS))
    return Record({"k": k}, k=k, goal=goal, metrics=metrics, declared=declared, **fields)


@pytest.mark.parametrize(
    ("goal", "id"),
    [
        (Goal(require="score/a>=0.3"), "bound.at_chance"),
        (Goal(compare=PAIR), "head_to_head.at_chance"),
    ],
)
def test_no_goal_recommends_a_run_that_guessing_beats(goal, id):
    runs = [scored(k, 0.45, goal) for k in (1, 2, 3)]
    assert answer(runs)[0].id == id
    assert winners(runs) == []


def test_a_bound_keeps_runs_in_other_units_apart():
    goal = Goal(require="error<=1")
    runs = [
        Record(
            {"k": k, "step": unit},
            k=k,
            goal=goal,
            metrics={"error": size / k},
            declared={"error": Metric("lower", unit)},
        )
        for unit, size in [("mm", 3), ("m", 1)]
        for k in (1, 2, 3)
    ]
    assert [(tied[0].params["step"], tied[0].k) for tied in winners(runs)] == [("mm", 3), ("m", 1)]


def test_the_headlines_count_failed_jobs_and_give_the_score_on_the_test_rows():
    goal = Goal("score/a")
    runs = [scored(1, 0.7, goal), scored(2, 0.9, goal), Record({"k": 3}, error="too large")]
    runs[1].metrics["test/score/a"] = 0.55
    ids = [line.id for line in conclusion(runs).headlines]
    assert ids == ["best_run.winner", "answer.failed", "best_run.on_test_rows"]


def test_the_headlines_count_the_data_sets_that_they_leave_out():
    names = "abcdef"
    runs = [
        scored(k, 0.6 + k / 10, Goal("score/a"), data_name=name, fingerprint=name)
        for name in names
        for k in (1, 2)
    ]
    *answers, more = conclusion(runs).headlines
    assert len(answers) + more.arguments["count"] == len(names)


def test_a_sweep_of_seeds_alone_gives_its_metrics():
    declared = {"kept": Metric("higher", "share"), "loss": Metric("lower")}
    runs = [
        Record({"k": 2, "seed": seed}, k=2, metrics={"kept": 0.8, "loss": seed}, declared=declared)
        for seed in (1, 2, 3)
    ]
    assert answer(runs)[0].id == "description.seeds"
    assert "2 ± 1" in brief_table(runs, conclusion(runs)).rows[0]
