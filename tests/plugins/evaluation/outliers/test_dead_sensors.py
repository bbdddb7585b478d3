"""Missing cells raise no alarm, and frozen, missing and once-constant sensors are named."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.signal import lfilter

import pcalab
from helpers import normal
from pcalab_plugins.outputs.onnx.writing import write_onnx

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
FACTOR = lfilter([0.45], [1, -0.9], normal(1300, 1), axis=0)
PLANT = pd.DataFrame(FACTOR + 0.2 * normal(1300, 8, 1)).add_prefix("v")
HISTORY, NEW = PLANT[:1000], PLANT[1000:]


def monitor(history=HISTORY, **keys):
    return pcalab.analyze(history, k=1, evaluate=["outliers"], **keys).model


@pytest.mark.parametrize("missing", ["em", "mean"])
def test_a_missing_cell_raises_no_alarm_and_is_no_driver(missing):
    model = monitor(missing=missing)
    lacking = NEW.assign(v3=NEW.v3.where(NEW.index % 2 == 0))
    is_clean = model.apply(NEW)["within_limits"]
    assert model.apply(lacking)["within_limits"][is_clean].all()
    assert not model.drift(lacking).drifted
    faulty = model.apply(NEW.assign(v3=np.nan, v5=NEW.v5 + 3))
    assert faulty["drivers"].str.startswith("high v5").all()
    assert not faulty["drivers"].str.contains("v3").any()


@pytest.mark.parametrize("rows", [8, 300])
@pytest.mark.parametrize("value", [HISTORY.v2.mean(), NEW.v2.iloc[0]])
def test_a_frozen_sensor_is_named(rows, value):
    drift = monitor().drift(NEW.assign(v2=value)[:rows])
    assert drift.drifted
    assert drift.frozen == ["v2"]
    assert drift.spreads["v2"] == 0


def test_a_setting_that_seldom_changes_is_not_frozen():
    model = monitor(HISTORY.assign(gear=np.arange(1000) // 200 % 2))
    assert not model.drift(NEW.assign(gear=1)[:100]).frozen


def test_a_sensor_without_values_is_named_and_its_filled_cells_show_no_drift():
    drift = monitor().drift(NEW.assign(v1=np.nan, v4=np.nan))
    assert drift.drifted
    assert drift.missing == ["v1", "v4"]
    assert not drift.features
    assert not drift.spreads
    with pytest.raises(pcalab.UserError, match="No row has a value for v1"):
        monitor(missing="drop").drift(NEW.assign(v1=np.nan))


@pytest.mark.parametrize("usual", [0, 2e-9, 0.002, 2, 2e9])
def test_a_constant_sensor_raises_an_alarm_when_it_moves_in_any_units(usual):
    model = monitor(HISTORY.assign(valve=usual))
    moved = model.apply(NEW.assign(valve=1.01 * usual or 1e-9))
    assert not moved["within_limits"].any()
    assert moved["drivers"].str.contains("high valve").all()
    assert model.apply(NEW.assign(valve=usual))["within_limits"].mean() > 0.95


def test_a_constant_sensor_that_moves_in_a_few_rows_is_said_to_have_been_constant():
    batch = NEW.assign(valve=np.where(np.arange(300) < 5, 0.03, 0.02))
    assert "valve (was constant)" in monitor(HISTORY.assign(valve=0.02)).drift(batch).sentence


def test_an_exported_model_judges_rows_alike(tmp_path):
    model = monitor(HISTORY.assign(valve=0.5), missing="mean")
    rows = NEW.mask(normal(300, 8, 3) > 1).assign(valve=np.where(np.arange(300) % 7, 0.5, 0.4))
    rows.iloc[::5, 0] = 4
    write_onnx(model, tmp_path / "m.onnx", None, False)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    names = [output.name for output in session.get_outputs()]
    exported = dict(zip(names, session.run(None, {"X": rows.to_numpy()}), strict=True))
    ours = model.apply(rows)
    assert np.allclose(exported["q"].ravel(), ours["q"])
    assert np.array_equal(exported["within_limits"].ravel(), ours["within_limits"])


def test_a_missing_category_raises_no_alarm_and_is_no_driver():
    plant = PLANT.assign(mode=np.where(FACTOR[:, 0] > 0, "fast", "slow"))
    model = monitor(plant[:1000], categorical=["mode"])
    new = plant[1000:]
    lacking = model.apply(new.assign(mode=new["mode"].where(new.index % 2 == 0)))[1::2]
    assert lacking["within_limits"][model.apply(new)["within_limits"]].all()
    assert not lacking["drivers"].str.contains("mode").any()
    assert model.drift(new.assign(mode=None)).missing == ["mode=fast", "mode=slow"]
