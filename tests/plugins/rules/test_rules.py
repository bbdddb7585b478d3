"""The rules for k find planted components, and warn where their assumptions fail."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import experiment, normal, planted
from pcalab import PCA
from pcalab.api import Rows, Spectrum, build, matrix_of, one_blas_thread
from pcalab.registry.host import installed
from pcalab_plugins.rules import parallel
from pcalab_plugins.rules.gavish_donoho import threshold_factor

NOISE_TESTS = ["parallel", "gavish_donoho", "holdout"]


def choose(x, rule, **config):
    with one_blas_thread():
        return experiment(x, k=rule, evaluate=[], **config)


def low_rank(n, d, rank, noise, seed=0):
    random = np.random.default_rng(seed)
    signal = random.standard_normal((n, rank)) @ random.standard_normal((rank, d))
    return signal + noise * random.standard_normal((n, d))


@pytest.mark.parametrize("rule", NOISE_TESTS)
@pytest.mark.parametrize("shape", [(500, 50), (60, 500)])
@pytest.mark.parametrize("rank", [3, 5, 12])
@pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
def test_planted_components_are_found(rule, shape, rank):
    hits = 0
    for seed in range(20):
        x = planted(*shape, [12] * rank, 1, seed) if seed % 2 else low_rank(*shape, rank, 1, seed)
        # These rules read the rows, so they need no eigenvalues.
        spectrum = Spectrum(np.empty(0), True, matrix_of(Rows.of(x), True))
        with one_blas_thread():
            hits += build(rule).choose(spectrum) == rank
        if hits == 18:
            break
    assert hits == 18


# mle keeps the rank of such data, as scikit-learn does, and warns. test_mle.py checks that.
@pytest.mark.parametrize("rule", [name for name in installed().names("rule") if name != "mle"])
@pytest.mark.parametrize("extra", ["copy", "constant"])
def test_a_copied_or_constant_column_does_not_mislead(rule, extra):
    x = planted(500, 10, [4, 4, 4], 0.3)
    x = np.column_stack([x, x[:, 0] if extra == "copy" else np.ones(500)])
    assert choose(x, rule).model.k in ((3, 4) if extra == "copy" else (3,))


@pytest.mark.parametrize("rule", [*NOISE_TESTS, "elbow"])
def test_no_structure_is_said(rule):
    run = choose(normal(300, 30, 1), rule)
    assert run.model.k == 1
    assert "no structure" in run.warnings


def test_gavish_donoho_warns_of_unequal_noise_only():
    x = low_rank(500, 30, 3, 0.3)
    assert not choose(x, "gavish_donoho").warnings
    standardized = choose(x, "gavish_donoho", preprocess="standardize")
    assert "gavish_donoho.unequal_noise" in standardized.warning_ids


def test_the_threshold_is_the_published_one():
    assert_allclose([threshold_factor(1), threshold_factor(1e-9)], [2.858, np.sqrt(2)], 1e-3)


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
def test_a_rule_gets_more_of_the_spectrum_when_it_needs_it(solver):
    x = planted(300, 100, [10] * 40, 0.1)
    for rule in ("kaiser", "holdout"):
        assert PCA(rule, solver=solver).fit(x).n_components_ == 40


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


def test_parallel_analysis_finds_nothing_in_wide_noise_with_missing_cells():
    tables = (
        np.where(normal(30, 150, 50 + i) > 0.85, np.nan, normal(30, 150, i)) for i in range(12)
    )
    runs = [experiment(x, k="parallel", evaluate=[]) for x in tables]
    assert sum("fit.no_structure" not in run.warning_ids for run in runs) <= 2


@pytest.mark.parametrize("rank", [0, 4])
def test_parallel_analysis_of_large_data_stops_early_with_the_same_count(monkeypatch, rank):
    x = low_rank(6000, 40, rank, 3)
    spectrum = Spectrum(np.empty(0), True, matrix_of(Rows.of(x / x.std(axis=0)), True))
    shuffles = []
    shuffle = parallel._shuffled
    monkeypatch.setattr(parallel, "_shuffled", lambda *x: shuffles.append(1) or shuffle(*x))
    assert build("parallel").choose(spectrum) == rank
    assert len(shuffles) < 40
    monkeypatch.setattr(parallel, "MANY_CELLS", np.inf)
    assert build("parallel").choose(spectrum) == rank
