import numpy as np
import pytest

from helpers import experiment, normal, planted, reference


def test_compression_counts_scores_basis_and_mean():
    x = normal(100, 20) * np.linspace(5, 1, 20)
    metrics = experiment(x, k=4, evaluate=["compression"]).metrics
    values = reference(x)[0]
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
