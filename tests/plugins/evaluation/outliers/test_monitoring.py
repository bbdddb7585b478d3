import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

import pcalab
from helpers import experiment, normal
from pcalab.api import UserError
from pcalab.data.effective_size import inflation_in_time
from pcalab.lab.applying.logged import write_program
from pcalab.tracking.scorer import _load_pyfunc

MIXING = normal(3, 10, 99)


def series(n, d, correlation, seed):
    shocks = normal(n + 300, d, seed) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0)[300:]


def plant(n, correlation, seed):
    return series(n, 3, correlation, seed) @ MIXING + 0.3 * normal(n, 10, seed + 1000)


def monitor(x, **config):
    return experiment(x, **{"k": 3, "evaluate": ["outliers"], **config})


def test_rows_that_the_user_calls_a_time_series_get_a_control_chart():
    run = monitor(normal(300, 5), cv={"serial": True})
    assert run.evaluations["outliers"].figures[0].id == "control_chart"


def test_the_variance_inflation_is_that_of_an_autoregression():
    for correlation in (0, 0.5, 0.9):
        inflation = inflation_in_time(series(20_000, 8, correlation, 1))
        assert_allclose(inflation.mean(), (1 + correlation) / (1 - correlation), rtol=0.1)


def test_drift_allows_for_correlation_and_still_finds_a_shift():
    model = monitor(plant(2000, 0.8, 0)).model
    batches = [plant(400, 0.8, seed) for seed in range(1, 41)]
    assert sum(model.drift(batch).drifted for batch in batches) <= 2
    assert sum(model.drift(batch + MIXING[0]).drifted for batch in batches) >= 36
    spread = plant(2000, 0.8, 0)[:, 4].std()
    drift = model.drift(batches[0] + 3 * spread * (np.arange(10) == 4))
    assert drift.features == {"x5": pytest.approx(3, abs=0.4)}
    assert "x5 (+" in drift.sentence
    with pytest.raises(UserError, match="outliers"):
        experiment(batches[0], evaluate=[]).model.drift(batches[0])


@pytest.mark.parametrize("method", ["pca", "ica"])
def test_the_faulty_sensor_comes_first_also_in_the_logged_model(method, tmp_path):
    model = monitor(plant(600, 0, 0), method=method).model
    rows = np.vstack([plant(10, 0, 5) - 30 * np.eye(10), model.mean])
    drivers = model.apply(rows)["drivers"]
    if method == "pca":
        assert [x.split(";")[0] for x in drivers[:10]] == [f"low x{i}" for i in range(1, 11)]
    assert drivers.ne("").tolist() == [True] * 10 + [False]
    write_program(model, tmp_path / "program.npz")
    served = _load_pyfunc(tmp_path).predict(rows)
    assert served["drivers"].tolist() == drivers.tolist()


def test_known_faults_are_scored_on_the_test_rows():
    run = monitor({"name": "process"}, outliers={"truth": "fault"})
    table = pd.DataFrame(run.evaluations["outliers"].tables["test_outliers"])
    faulty = np.arange(500) >= 300
    limits = run.model.heads["limits"].state
    excess = np.maximum(table["t2"] / limits["t2"], table["q"] / limits["q"])
    expected = {
        "recall": table["flagged"][faulty].mean(),
        "precision": faulty[table["flagged"]].mean(),
        "false_alarm_rate": table["flagged"][~faulty].mean(),
        "auc": roc_auc_score(faulty, excess),
        "delay": table["flagged"][faulty].argmax(),
    }
    assert {x: run.metrics[f"test/outliers/{x}"] for x in expected} == pytest.approx(expected)
    assert expected["recall"] > 0.9
    assert expected["false_alarm_rate"] < 0.04
    assert table["drivers"][faulty].str.startswith("high pressure2").mean() > 0.9
    chart = run.evaluations["outliers"].figures[0]
    assert chart.x_title == "time"
    assert chart.series[0].x[0] == np.datetime64("2025-01-02T01:00")  # the test rows' first minute


def test_a_sweep_names_the_best_detector_and_transform_draws_a_chart(cli, folder):
    frame = pd.DataFrame(plant(400, 0.8, 0)).add_prefix("sensor ")
    frame["state"] = np.where(np.arange(400) % 40 == 7, "stuck", "normal")
    frame.loc[frame["state"] == "stuck", "sensor 3"] += 2.5
    frame.to_csv("plant.csv", index=False)
    keys = "plant.csv", "evaluate=[outliers]", "outliers.truth=state"
    out = cli("run", "-m", *keys, "k=1,3", "hydra.sweep.dir=sweep").out
    assert "area under the ROC curve" in out
    assert "k=3" in out
    assert "state" not in pcalab.Model.load("sweep/1/model.npz").features
    cli("transform", "sweep/1", "plant.csv", "-o", "out.csv", "--chart", "chart.svg")
    assert "Distance ÷ its limit" in (folder / "chart.svg").read_text("utf-8")
    assert pd.read_csv("out.csv")["drivers"][47].startswith("high sensor 3")
    as_array = cli("transform", "sweep/1", "plant.csv", "-o", "o.npy", "--distances")
    assert "no drivers" in as_array.err


@pytest.mark.parametrize(
    ("keys", "false_alarms", "recall"), [({}, 0.03, 0.95), ({"k": 11}, 0.04, 0.9)]
)
def test_the_tennessee_eastman_plant(shared, keys, false_alarms, recall):
    train, usual, fault = (
        pd.read_csv(shared / "jobs" / f"plant_{x}.csv") for x in ("train", "normal", "fault4")
    )
    with pytest.warns(UserWarning, match="Neighbouring rows resemble"):
        model = pcalab.analyze(train, evaluate=["outliers"], **keys).model
    alarms = model.apply(fault)[160:]
    assert (~model.apply(usual)["within_limits"]).mean() <= false_alarms
    assert (~alarms["within_limits"]).mean() >= recall
    assert alarms["drivers"].str.startswith("high XMV10").mean() >= recall
    assert not model.drift(usual).drifted
    assert "XMV10" in model.drift(fault).features
