import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import experiment, normal, planted
from pcalab import PCA
from pcalab.api import one_blas_thread
from pcalab.registry.host import installed
from pcalab_plugins.rules.gavish_donoho import threshold_factor

TESTS = ["parallel", "gavish_donoho", "holdout"]


def choose(x, rule, **config):
    with one_blas_thread():
        return experiment(x, k=rule, evaluate=[], **config)


def low_rank(n, d, rank, noise, seed=0):
    random = np.random.default_rng(seed)
    signal = random.standard_normal((n, rank)) @ random.standard_normal((rank, d))
    return signal + noise * random.standard_normal((n, d))


@pytest.mark.parametrize("rule", TESTS)
@pytest.mark.parametrize("shape", [(500, 50), (60, 500)])
@pytest.mark.parametrize("rank", [3, 5, 12])
def test_planted_components_are_found(rule, shape, rank):
    tables = (
        planted(*shape, [12] * rank, 1, seed) if seed % 2 else low_rank(*shape, rank, 1, seed)
        for seed in range(20)
    )
    assert sum(choose(x, rule).model.k == rank for x in tables) >= 18


@pytest.mark.parametrize("rule", installed().names("rule"))
@pytest.mark.parametrize("extra", ["copy", "constant"])
def test_a_copied_or_constant_column_does_not_mislead(rule, extra):
    x = planted(500, 10, [4, 4, 4], 0.3)
    x = np.column_stack([x, x[:, 0] if extra == "copy" else np.ones(500)])
    assert choose(x, rule).model.k in ((3, 4) if extra == "copy" else (3,))


@pytest.mark.parametrize("rule", [*TESTS, "elbow"])
def test_no_structure_is_said(rule):
    run = choose(normal(300, 30, 1), rule)
    assert run.model.k == 1 and "no structure" in run.warnings


def test_gavish_donoho_warns_of_unequal_noise_only():
    x = low_rank(500, 30, 3, 0.3)
    assert not choose(x, "gavish_donoho").warnings
    assert "equal noise" in choose(x, "gavish_donoho", preprocess="standardize").warnings


def test_the_threshold_is_the_published_one():
    assert_allclose([threshold_factor(1), threshold_factor(1e-9)], [2.858, np.sqrt(2)], 1e-3)


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
def test_a_rule_gets_more_of_the_spectrum_when_it_needs_it(solver):
    x = planted(300, 100, [10] * 40, 0.1)
    assert [PCA(rule, solver=solver).fit(x).n_components_ for rule in ("kaiser", "holdout")] == [
        40,
        40,
    ]


def test_inside_folds_a_rule_sees_only_training_rows(cli, folder):
    (folder / "spy.py").write_text(
        "from dataclasses import dataclass\nfrom pcalab.api import hookimpl\n"
        "@dataclass(frozen=True)\nclass Spy:\n    name = 'spy'\n"
        "    def choose(self, spectrum):\n"
        "        print(spectrum.matrix.shape[0])\n        return 2\n"
        "@hookimpl\ndef pcalab_rules():\n    return [Spy]\n"
    )
    seen = cli("run", "data=iris", "k=spy", "--plugin", "spy.py").err.split()
    # All rows for the model, four fifths in each fold, and half for the held-out picture.
    assert seen == ["150", *["120"] * 5, "75"]


def test_choose_k_shows_the_rules_and_their_disagreement():
    agreed = experiment(planted(400, 20, [9, 9, 9], 0.3), evaluate=["choose_k"])
    assert "agree on 3 components" in agreed.evaluations["choose_k"].findings[2]
    wine = experiment({"name": "wine"}, evaluate=["choose_k", "classifier"], k=3)
    found = wine.evaluations["choose_k"]
    assert "disagree" in found.findings[2]
    assert [wine.metrics[f"choose_k/{x}"] for x in ("kaiser", "90_percent", "95_percent")] == [
        3,
        8,
        10,
    ]
    curve = found.tables["accuracy_by_k"]
    assert curve["pca"][curve["k"].index(3)] == wine.metrics["accuracy/pca"]


def test_a_rule_that_does_not_apply_has_no_say_in_the_verdict():
    run = experiment(planted(400, 5, [9, 9, 9], 0.3), evaluate=["choose_k"])
    found = run.evaluations["choose_k"]
    assert "gavish_donoho does not apply" in run.warnings
    assert run.metrics["choose_k/gavish_donoho"] < 3
    assert "gavish_donoho" in found.tables["choose_k"]["rule"]
    assert found.findings[2].endswith("Left out, as unsuited to this data: gavish_donoho.")
    assert not any("gavish" in mark for mark in found.figures[0].marks)
