"""k=auto keeps 95% of the variance, but stops at a cap on data with many rows and features."""

import numpy as np
import pytest
import yaml

import pcalab
from helpers import experiment, message, normal, planted, reference
from pcalab.config import settings

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
NOISE = normal(90, 70)


@pytest.fixture
def small_cap(monkeypatch):
    monkeypatch.setattr(settings, "MANY", 60)
    monkeypatch.setattr(settings, "AUTO_MOST", 20)


def test_a_flat_spectrum_of_2001_rows_and_features_stops_at_100():
    x = np.zeros((2001, 2001))
    x[np.arange(2001), np.arange(2001)] = np.linspace(2, 1, 2001) ** 2
    x[:120] *= 1.5
    keys = {"center": False, "evaluate": [], "cv": {"grouped": False, "serial": False}}
    result = pcalab.analyze(x, guess=False, **keys)
    assert result.k == 100
    squares = np.square(x.diagonal())
    kept = message("fit.capped", result.warnings).arguments["kept"]
    assert kept == pytest.approx(squares[:100].sum() / squares.sum())


def test_an_explicit_share_is_obeyed(small_cap):
    values = reference(NOISE)[0]
    outcome = experiment(NOISE, k=0.95, evaluate=[])
    assert outcome.model.k == np.searchsorted(np.cumsum(values) / values.sum(), 0.95) + 1
    assert "fit.capped" not in outcome.warning_ids


@pytest.mark.parametrize("shape", [(60, 70), (90, 60)])
def test_the_cap_needs_both_many_rows_and_many_features(small_cap, shape):
    result = pcalab.analyze(normal(*shape), evaluate=[])
    assert result.k > 20
    assert result.params["k"] == 0.95


def test_a_share_that_is_reached_early_gives_no_warning(small_cap):
    outcome = experiment(planted(90, 70, [5, 4, 3], 0.01), evaluate=[])
    assert outcome.model.k == 3
    assert "fit.capped" not in outcome.warning_ids


def test_test_rows_do_not_decide_the_cap(small_cap):
    split = np.repeat(["train", "test"], [55, 35])
    assert pcalab.analyze(NOISE, split=split, evaluate=[]).k > 20


def test_a_capped_run_is_logged_so_that_it_repeats(small_cap, folder):
    np.save("x.npy", NOISE)
    capped, whole = pcalab.run("-m", "x.npy", "k=auto,0.95", "outputs=[]")
    assert (capped.k, capped.params["k"]) == (20, "auto")
    assert whole.k > 20
    config = yaml.safe_load((folder / capped.output_dir / "config.yaml").read_text("utf-8"))
    assert config["k"] == "auto"
    assert "95%" not in capped.record.methods
