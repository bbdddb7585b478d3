import numpy as np
import pandas as pd
import pytest

from helpers import experiment, normal

MIXING = normal(8, 8, 99) + 2 * np.eye(8)
KINDS = {
    "normal": lambda random, n: random.standard_normal((n, 8)) @ MIXING,
    "skewed": lambda random, n: random.exponential(size=(n, 8)) @ np.triu(MIXING),
    "counts": lambda random, n: random.poisson(np.geomspace(0.1, 9, 8), (n, 8)).astype(float),
}


def fitted(x):
    return experiment(x, k=3, preprocess="standardize", evaluate=["outliers"]).model


def verdict(model, x):
    return model.drift(x).sentence


@pytest.mark.parametrize("kind", KINDS)
def test_clean_batches_drift_about_once_in_a_hundred(kind):
    random, alarms = np.random.default_rng(0), []
    for _ in range(15):
        model = fitted(KINDS[kind](random, 300))
        for size in (10, 50, 300, 2000) * 8:
            alarms.append("has drifted" in verdict(model, KINDS[kind](random, size)))
    assert 0.001 < np.mean(alarms) < 0.025


def test_what_moved_is_named():
    random = np.random.default_rng(1)
    x, batch = KINDS["normal"](random, 1000), KINDS["normal"](random, 200)
    model, third = fitted(x), np.arange(8) == 2
    assert "along x3 (+0." in verdict(model, batch + 0.6 * third * x.std(axis=0))
    assert "along x3 (spread" in verdict(model, batch * (1 + third))
    assert "has drifted" in verdict(model, random.permuted(batch, axis=0))


def test_transform_ends_with_the_verdict(cli):
    frame = pd.DataFrame(normal(300, 4), columns=list("abcd"))
    frame[:200].to_csv("train.csv")
    cli("run", "train.csv", "k=2", "evaluate=[outliers]", "hydra.run.dir=fitted")
    for shift, said in ((0, "no drift from the training rows."), (1, "along c (+")):
        frame[200:].assign(c=frame.c + shift).to_csv("new.csv")
        out = cli("transform", "fitted", "new.csv", "-o", "out.csv", "--distances").out
        assert said in out.splitlines()[-1]
