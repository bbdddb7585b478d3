"""Compression and denoising."""

import numpy as np
import pytest

from helpers import experiment, normal, planted, reference


def test_compression_counts_scores_basis_and_mean():
    x = normal(100, 20) * np.linspace(5, 1, 20)
    metrics, values = experiment(x, k=4, evaluate=["compression"]).metrics, reference(x)[0]
    mse = values[4:].sum() * 99 / x.size
    assert metrics["compression/ratio"] == pytest.approx(2000 / (400 + 80 + 20))
    assert metrics["compression/psnr"] == pytest.approx(10 * np.log10(np.ptp(x) ** 2 / mse))
    assert metrics["compression/top10_share"] == pytest.approx(values[:2].sum() / values.sum())
    assert metrics["compression/top20_share"] == pytest.approx(values[:4].sum() / values.sum())


def test_8_bit_data_is_stored_in_8_bits_and_pays_for_it():
    pixels = np.clip(128 + planted(200, 300, [300, 200], 1), 0, 255).astype(np.uint8)
    narrow, wide = (
        experiment(x, k=2, evaluate=["compression"]).metrics for x in (pixels, 1.0 * pixels)
    )
    assert narrow["compression/bytes"] < wide["compression/bytes"] / 7
    assert wide["compression/mse"] < narrow["compression/mse"] < 1.5 * wide["compression/mse"]


def test_the_gain_on_digits_peaks_near_15():
    config = {"evaluate": ["denoise"], "denoise": {"sigma": 4}}
    gain = {
        k: experiment({"name": "digits"}, k=k, **config).metrics["denoise/gain_db"]
        for k in (5, 15, 30, 64)
    }
    assert gain[15] == pytest.approx(3.4, abs=0.15) and gain[15] > max(gain[5], gain[30])
    assert gain[64] == pytest.approx(0, abs=1e-9)


def test_the_gain_on_low_rank_data_is_the_share_of_dropped_directions():
    run = experiment(planted(3000, 20, [50, 40]), k=2, evaluate=["denoise"], denoise={"sigma": 1})
    assert run.metrics["denoise/gain_db"] == pytest.approx(10, abs=0.2)


def test_noise_that_a_step_cannot_take_is_a_skip():
    assert (
        "denoise was skipped"
        in experiment({"name": "digits"}, preprocess="log", evaluate=["denoise"]).warnings
    )
