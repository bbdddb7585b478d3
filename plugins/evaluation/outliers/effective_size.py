"""How many rows in time order are worth one independent row."""

import numpy as np

from pcalab.api import Array

MOST_ORDER = 8


def memory_of(series: Array) -> Array:
    """For each column, the factor by which its correlation in time widens a mean or a variance.

    It comes from the autoregression that AIC picks, and is at least 1.
    """
    n = len(series)
    centred = series - series.mean(axis=0)
    lags = range(min(MOST_ORDER, n // 10) + 1)
    products = np.array([np.einsum("ij,ij->j", centred[lag:], centred[: n - lag]) for lag in lags])
    rho = products / np.where(products[0] > 0, products[0], np.inf)
    of_mean = _long_run_variance(rho, n)
    # Measured about their own mean, correlated rows look less so than they are.
    lost = np.minimum(of_mean / n, 0.5)
    of_mean = _long_run_variance(rho * (1 - lost) + lost, n)
    of_variance = 1 + 2 * np.square(rho[1:]).sum(axis=0)
    return np.minimum(np.maximum(of_mean, of_variance), n / 2)


def _long_run_variance(rho: Array, n: int) -> Array:
    """Levinson's recursion on autocorrelations, which have a line for each lag from 0."""
    width = rho.shape[1]
    weights, noise = np.zeros((0, width)), np.ones(width)
    best, variance = np.zeros(width), np.ones(width)
    for order in range(1, len(rho)):
        partial = (rho[order] - (weights * rho[order - 1 : 0 : -1]).sum(axis=0)) / noise
        partial = np.clip(partial, -0.9999, 0.9999)
        weights = np.vstack([weights - partial * weights[::-1], partial])
        noise = noise * (1 - partial**2)
        aic = n * np.log(noise) + 2 * order
        variance = np.where(aic < best, noise / (1 - weights.sum(axis=0)) ** 2, variance)
        best = np.minimum(aic, best)
    return variance
