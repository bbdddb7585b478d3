"""Compression, denoising and retrieval."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from helpers import experiment, normal, planted, reference
from pcalab.api import nearest
from pcalab_plugins.evaluation.helpers.quantize import quantized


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


def all_distances(a, b, distance):
    return -a @ b.T if distance == "inner_product" else cdist(a, b, distance)


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "inner_product"])
def test_recall_and_precision_equal_brute_force(distance):
    x, labels = normal(150, 12) * np.linspace(4, 1, 12) + 1, np.arange(150) % 3
    config = {"retrieval": {"distance": distance}, "center": False}
    metrics = experiment(x, labels, k=4, evaluate=["retrieval"], **config).metrics
    true, found = (
        np.argsort(all_distances(v, v, distance) + np.diag(np.full(150, np.inf)))[:, :10]
        for v in (x, x @ reference(x, center=False)[1][:4].T)
    )
    recall = np.mean([len(set(a) & set(b)) for a, b in zip(true, found, strict=True)]) / 10
    assert metrics["retrieval/recall"] == pytest.approx(recall)
    assert metrics["retrieval/precision"] == pytest.approx(
        np.mean(labels[found] == labels[:, None])
    )
    assert metrics["retrieval/recall_random"] < recall and metrics["retrieval/bytes"] == 16


def test_centring_gets_a_warning_under_the_inner_product():
    run = experiment(normal(30, 4), evaluate=["retrieval"], retrieval={"distance": "inner_product"})
    assert "center=false" in run.warnings


def test_nearest_merges_uneven_blocks_far_from_zero():
    x = normal(200, 3) + 1e8
    found, far = nearest(x[:7], np.split(x, [2, 2, 90]), 5, "euclidean")
    assert_array_equal(found, np.argsort(cdist(x[:7], x))[:, :5])
    assert_allclose(far, np.sort(cdist(x[:7], x))[:, :5], atol=1e-7)


def test_retrieval_builds_no_square_matrix():
    tracemalloc.start()
    experiment(normal(12_000, 4), k=1, evaluate=["retrieval"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2 * 8 / 4


def test_noise_that_a_step_cannot_take_is_a_skip():
    assert (
        "denoise was skipped"
        in experiment({"name": "digits"}, preprocess="log", evaluate=["denoise"]).warnings
    )


def test_quantization_is_the_rival_at_the_same_bytes():
    x = normal(400, 64)
    run = experiment(x, k=16, evaluate=["retrieval"])
    table, metrics = run.tables["retrieval"], run.metrics

    def neighbours(rows):
        return NearestNeighbors(n_neighbors=10).fit(rows).kneighbors()[1]

    shared = [
        len(set(a) & set(b)) for a, b in zip(neighbours(x), neighbours(x[:, :16]), strict=True)
    ]
    assert metrics["retrieval/recall_truncated"] == pytest.approx(np.mean(shared) / 10)
    assert metrics["retrieval/recall_quantized"] > 0.98 > 0.5 > metrics["retrieval/recall"]
    assert dict(zip(table["k"], table["bits"], strict=True)) == {
        1: None,
        2: 1,
        3: 1,
        5: 2,
        9: 4,
        16: 8,
    }
    assert "quantization does better than PCA" in run.evaluations["retrieval"].findings[1]
    low_rank = experiment(planted(400, 64, [1] * 8, 0.01), k=2, evaluate=["retrieval"])
    assert low_rank.tables["retrieval"]["best"][-1] == "8 components at 8 bits"


@pytest.mark.parametrize(("bits", "error"), [(1, 0.3634), (2, 0.1188), (4, 0.01154)])
def test_quantizing_normal_values_has_max_s_error(bits, error):
    x = normal(50_000, 2)
    found = quantized(x, bits)
    assert len(np.unique(found[:, 0])) == 2**bits
    assert np.mean(np.square(found - x)) == pytest.approx(error, 0.05)
