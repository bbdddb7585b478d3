"""ICA converges with its defaults, also if some sources are nearly normal."""

import numpy as np
from sklearn.datasets import load_wine

from helpers import experiment


def test_the_default_fit_of_wine_is_a_stationary_point_of_the_contrast():
    x = load_wine().data
    run = experiment(x, method="ica", preprocess="standardize", k=10, evaluate=["reconstruction"])
    assert run.warning_ids == []
    scores = run.model.transform(x)
    scores /= scores.std(axis=0, ddof=1)
    slopes = np.tanh(scores)
    moments = slopes.T @ scores / len(x)
    signs = np.sign(moments.diagonal() - np.mean(1 - slopes**2, axis=0))
    # At an optimum among rotations, the signed gradient is symmetric (Hyvärinen, 1999).
    gradient = signs[:, None] * moments
    assert np.abs(gradient - gradient.T).max() < 2e-3
