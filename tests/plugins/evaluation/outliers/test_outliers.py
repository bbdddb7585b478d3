import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers import experiment, normal, reference, streamed
from pcalab.api import Dataset, Rows


def outliers(data, **config):
    run = experiment(data, evaluate=["outliers"], **{"k": 3, **config})
    return run, pd.DataFrame(run.evaluations["outliers"].tables["outliers"])


def share_flagged(model, x):
    t2, q = model.distances(model.prepare(x))
    limits = model.heads["limits"].state
    return np.mean((t2 > limits["t2"]) | (q > limits.get("q", np.inf)))


def clean(n, d, seed, draw="standard_normal", *parameters):
    sample = getattr(np.random.default_rng(seed), draw)
    signal = sample(*parameters, size=(n, 3)) @ normal(3, d, 99)
    return signal + 0.3 * sample(*parameters, size=(n, d))


@pytest.mark.parametrize("law", [("standard_normal",), ("laplace",), ("standard_t", 8)])
@pytest.mark.parametrize(("d", "k"), [(12, 3), (12, 12), (300, 3), (40, 10)])
def test_limits_hold_on_fresh_rows(law, d, k):
    fresh = clean(20_000, d, 50, *law)
    for seed in range(3):
        run, _ = outliers(clean(1000, d, seed, *law), k=k)
        assert 0.005 <= share_flagged(run.model, fresh) <= 0.02
        assert ("q" in run.model.heads["limits"].state) == (k < d)
        assert "outliers.rough_limits" not in run.warning_ids


def test_distances_are_the_textbook_s():
    x = clean(80, 6, 0)
    values, axes = reference(x)
    scores = (x - x.mean(axis=0)) @ axes.T
    run, table = outliers(x)
    assert_allclose(table["t2"], (scores[:, :3] ** 2 / values[:3]).sum(axis=1))
    assert_allclose(table["q"], (scores[:, 3:] ** 2).sum(axis=1))
    assert "outliers.rough_limits" in run.warning_ids


def test_outliers_do_not_hide_each_other_and_their_drivers_are_named():
    x = clean(1000, 12, 0)
    x[:30, 4] -= 6
    run, table = outliers(x)
    assert table["flagged"][:30].all()
    assert run.metrics["outliers/flagged"] < 50
    assert table["drivers"][:30].str.startswith("low x5").all()


def test_a_cell_that_was_imputed_is_never_a_driver():
    x = 50 * normal(200, 1) + normal(200, 4, 1)
    x[0] = [100, 100, 120, np.nan]
    _, table = outliers(x, k=1, missing="mean")
    assert table["drivers"][0].startswith("high x3")
    assert "x4" not in table["drivers"][0]


def test_limits_from_held_out_groups_hold_for_new_groups():
    def people(seed):
        return np.repeat(normal(30, 200, seed), 10, axis=0) + 0.3 * normal(300, 200, seed + 9)

    def new_people_flagged(groups):
        run, _ = outliers(Dataset("t", people(0), groups=groups, shared_scale=True), k=20)
        return share_flagged(run.model, people(1))

    assert new_people_flagged(np.arange(300)) > 0.3
    assert new_people_flagged(np.arange(300) // 10) < 0.05


def test_clean_wide_rows_are_not_flagged_for_having_made_the_components():
    assert outliers(normal(100, 400), k=0.95)[0].metrics["outliers/flagged"] <= 4


@pytest.mark.parametrize("memory", [10**9, 2 * 10**6])
@pytest.mark.parametrize("rows_of", [Rows.of, lambda x: streamed(x, [7000, 7001])])
def test_every_row_is_screened_though_a_sample_sets_the_limits(rows_of, memory, monkeypatch):
    monkeypatch.setattr("pcalab_plugins.evaluation.outliers.screening.budget", lambda: memory)
    x = clean(20_000, 8, 0)
    far = np.linspace(0, len(x) - 1, 10).astype(int)
    x[far, 2] += 50 * x[:, 2].std()
    run, table = outliers(Dataset("t", rows_of(x), shared_scale=True), outliers={"max_rows": 2000})
    assert set(run.evaluations["outliers"].flagged[:10]) == set(far)
    assert (len(table) == len(x)) == (memory == 10**9)
    listed = table[table["flagged"]].set_index("id")
    assert len(listed) == run.metrics["outliers/flagged"] >= len(x) * share_flagged(run.model, x)
    assert listed.loc[(far + 1).astype(str), "drivers"].str.startswith("high x3").all()
    assert table["t2_held_out"].count() == 2000
