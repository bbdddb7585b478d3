"""False alarms and the power of the drift test, on simulated processes in time order.

python benchmarks/monitoring.py [PLANTS]
"""

import sys
import warnings

import numpy as np
from scipy.signal import lfilter

import pcalab
from measure import header, row

SENSORS, FACTORS, NOISE = 12, 3, 0.3
BATCH, BATCHES = 400, 20


def rows_of(random, mixing, count, correlation, shift=0.0):
    """`shift` moves the first factor, in its deviations."""
    shocks = random.standard_normal((count + 500, FACTORS)) * np.sqrt(1 - correlation**2)
    factors = lfilter([1], [1, -correlation], shocks, axis=0)[500:]
    factors[:, 0] += shift
    return factors @ mixing + NOISE * random.standard_normal((count, SENSORS))


def one_plant(seed, history, correlation):
    random = np.random.default_rng(seed)
    mixing = random.standard_normal((FACTORS, SENSORS))
    training = rows_of(random, mixing, history, correlation)
    model = pcalab.analyze(training, k=FACTORS, evaluate=["outliers"]).model
    clean, shifted = (
        [rows_of(random, mixing, BATCH, correlation, shift) for _ in range(BATCHES)]
        for shift in (0, 1)
    )
    return (
        1 - model.apply(np.vstack(clean))["within_limits"].mean(),
        np.mean([model.drift(batch).drifted for batch in clean]),
        np.mean([model.drift(batch).drifted for batch in shifted]),
    )


def main(plants):
    warnings.simplefilter("ignore")
    header("Lag-one correlation", "History", "Rows flagged", "Clean drifted", "Shift found")
    for correlation in (0, 0.8, 0.97):
        for history in (500, 2000):
            shares = np.mean([one_plant(i, history, correlation) for i in range(plants)], axis=0)
            row(str(correlation), f"{history:,}", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
