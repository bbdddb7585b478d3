"""The step log takes log(offset + x), and an offset of 0 gives the plain logarithm."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import pcalab
from helpers import experiment, normal, streamed
from pcalab.api import Dataset, UserError, build
from pcalab.testing import check_plugin
from pcalab_plugins.outputs.onnx.writing import write_onnx

X = np.exp(normal(60, 4) @ normal(4, 4, 1) / 2)


def logged(data, offset, **config):
    config = {"preprocess": "log", "k": 4, "evaluate": [], **config}
    return experiment(data, log={"offset": offset}, **config)


def eigenvalues(values):
    return np.linalg.eigvalsh(np.cov(values.T))[::-1]


@pytest.mark.parametrize("offset", [0, 0.5, 1])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda x: streamed(x, [7, 30])])
def test_the_eigenvalues_are_those_of_numpy(offset, form):
    x = X * (X > 0.5) if offset else X
    model = logged(Dataset("amounts", form(x)), offset).model
    assert_allclose(model.explained_variance, eigenvalues(np.log(x + offset)), 1e-10)


@given(st.lists(st.floats(1e-9, 1e9), min_size=4, max_size=4))
def test_plain_logarithms_do_not_depend_on_the_units(units):
    model = logged(X * units, 0).model
    assert_allclose(model.explained_variance, eigenvalues(np.log(X)), 1e-9)


def test_the_allometric_slope_is_found(cli):
    body = np.exp(2.5 * normal(60, 1)[:, 0])
    brain = 0.01 * body**0.75 * np.exp(0.2 * normal(60, 1, 1)[:, 0])
    pd.DataFrame({"brain": brain, "body": body}).to_csv("sizes.csv", index=False)
    cli("run", "sizes.csv", "preprocess=log", "log.offset=0", "k=1", "hydra.run.dir=out")
    axis = pd.read_csv("out/components.csv", index_col="feature")["PC1"]
    major_axis = np.linalg.eigh(np.cov(np.log([brain, body])))[1][:, -1]
    assert axis["brain"] / axis["body"] == pytest.approx(major_axis[0] / major_axis[1])
    assert axis["brain"] / axis["body"] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("offset", [0, 0.5])
def test_the_offset_is_saved_inverted_and_exported(offset, tmp_path):
    check_plugin(build("log", offset=offset))
    logged(X, offset).model.save(tmp_path / "model.npz")
    model = pcalab.Model.load(tmp_path / "model.npz")
    logs = np.log(X + offset)
    scores = (logs - logs.mean(axis=0)) @ model.components.T
    assert_allclose(model.transform(X), scores, atol=1e-12)
    assert_allclose(model.inverse_transform(scores), X, 1e-9)
    write_onnx(model, tmp_path / "model.onnx", None, False)
    rows = np.vstack([X, [1, 1, -offset, 1]])
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"X": rows})[0]
    assert_allclose(exported[:-1], scores, atol=1e-9)
    assert not np.isfinite(exported[-1]).any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("offset", "value"), [(0, 0), (0, -2), (0.5, -0.5), (1, -1)])
def test_a_value_without_a_logarithm_is_refused(form, offset, value):
    spoiled = X.copy()
    spoiled[5, 2] = value
    error = f"feature 3 has the value {value}"
    with pytest.raises(UserError, match=error):
        logged(form(spoiled), offset)
    with pytest.raises(UserError, match=error):
        logged(X, offset).model.transform(form(spoiled))
    spoiled[0, 0] = np.nan
    with pytest.raises(UserError, match=error):
        build("log", offset=offset).apply(form(spoiled) if offset != 0.5 else spoiled, {})


def test_small_values_get_a_warning():
    assert "log.small_values" in logged(X * [1e-3, 1e-3, 1, 1], 1).warning_ids
    assert "log.small_values" in logged(sparse.csr_array(X * (X > 1)), 1000).warning_ids


def test_zeros_and_large_values_get_no_warning():
    counts = np.random.default_rng(0).poisson(0.2, (60, 4)).astype(float)
    runs = [
        logged(counts, 1),
        logged(sparse.csr_array(counts), 1),
        logged(X * 1e-3, 0),
        logged(X * 1e-3, 1e-5),
        logged(X * 1e-3, 1, preprocess=["standardize", "log"]),
    ]
    assert ["log.small_values" in run.warning_ids for run in runs] == [False] * 5


def test_categories_need_the_default_offset():
    frame = pd.DataFrame(X).add_prefix("x").assign(site=["north", "south"] * 30)
    with pytest.raises(UserError, match="categorical"):
        pcalab.analyze(frame, categorical=["site"], preprocess="log", log={"offset": 0.5})
