import pytest

from helpers import experiment, planted


def test_the_gain_on_digits_peaks_near_15():
    config = {"evaluate": ["denoise"], "denoise": {"sigma": 4}}
    gain = {
        k: experiment({"name": "digits"}, k=k, **config).metrics["denoise/gain_db"]
        for k in (5, 15, 30, 64)
    }
    assert gain[15] == pytest.approx(3.4, abs=0.15)
    assert gain[15] > max(gain[5], gain[30])
    assert gain[64] == pytest.approx(0, abs=1e-9)


def test_the_gain_on_low_rank_data_is_the_share_of_dropped_directions():
    run = experiment(planted(3000, 20, [50, 40]), k=2, evaluate=["denoise"], denoise={"sigma": 1})
    assert run.metrics["denoise/gain_db"] == pytest.approx(10, abs=0.2)


def test_noise_that_a_step_cannot_take_is_a_skip():
    run = experiment({"name": "digits"}, preprocess="log", evaluate=["denoise"])
    assert "run.skipped" in run.warning_ids
    assert "denoise.not_fitted" in run.warning_ids
