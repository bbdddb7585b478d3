"""choose_k compares the rules, and leaves the unsuited rules out of its verdict."""

from helpers import experiment, ids_in, message, planted


def test_rules_that_agree_give_one_answer():
    run = experiment(planted(400, 20, [9, 9, 9], 0.3), evaluate=["choose_k"])
    verdict = run.evaluations["choose_k"].findings[0]
    assert message("choose_k.agree", verdict).arguments == {"k": 3}


def test_rules_that_disagree_are_shown_with_the_accuracy_of_each_k():
    run = experiment({"name": "wine"}, evaluate=["choose_k", "classifier"], k=3)
    evaluation = run.evaluations["choose_k"]
    assert "choose_k.disagree" in ids_in(evaluation.headline)
    assert run.metrics["choose_k/kaiser"] == 3
    assert run.metrics["choose_k/90_percent"] == 8
    assert run.metrics["choose_k/95_percent"] == 10
    curve = evaluation.tables["accuracy_by_k"]
    assert curve["pca"][curve["k"].index(3)] == run.metrics["accuracy/pca"]


def test_a_rule_that_does_not_apply_has_no_say_in_the_verdict():
    run = experiment(planted(400, 5, [9, 9, 9], 0.3), evaluate=["choose_k"])
    evaluation = run.evaluations["choose_k"]
    assert "gavish_donoho.too_small" in run.warning_ids
    assert run.metrics["choose_k/gavish_donoho"] < 3
    assert "gavish_donoho" in evaluation.tables["choose_k"]["rule"]
    left_out = message("choose_k.left_out", evaluation.findings)
    assert left_out.arguments == {"rules": "gavish_donoho"}
    assert not any("gavish" in mark for mark in evaluation.figures[0].marks)
