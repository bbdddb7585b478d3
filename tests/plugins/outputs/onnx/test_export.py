"""An exported model gives the same numbers in ONNX Runtime as in pcalab."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import experiment, normal
from pcalab_plugins.outputs.onnx.writing import write_onnx

X = 20 + np.sin(np.arange(24) / 3) * (4 + normal(50, 1)) + normal(50, 24, 1)
X[[3, 17], [2, 9]] = np.nan
FRAME = pd.DataFrame(X).add_prefix("w").assign(y=np.nansum(X[:, :5], axis=1))
STEPS = ["log", "savgol", "msc", "normalize", "snv", "robust", "pareto", "standardize"]


def by_onnx(path, rows):
    return onnxruntime.InferenceSession(path).run(None, {"X": rows})


@pytest.mark.parametrize("step", ["none", *STEPS, STEPS])
@pytest.mark.parametrize("whiten", ["none", "pca", "zca"])
def test_onnx_gives_the_scores(tmp_path, step, whiten):
    options = {
        "savgol": {"derivative": 1},
        "normalize": {"by": "total" if whiten == "pca" else "length"},
    }
    model = experiment(X, preprocess=step, whiten=whiten, k=3, evaluate=[], **options).model
    write_onnx(model, tmp_path / "m.onnx", None, False)
    rows = np.vstack([X, np.zeros(24)]) if step != STEPS else X
    assert_allclose(by_onnx(tmp_path / "m.onnx", rows)[0], model.transform(rows), atol=1e-9)


def test_export_predicts_or_names_the_step(cli, analyze):
    result = pcalab.run(FRAME, target="y", k=3, evaluate=["regression"], cv={"folds": 2})
    cli("export", f"runs:/{result.run_id}/model", "-o", "m.onnx", "--predict", "--float32")
    scores, predicted = by_onnx("m.onnx", X.astype(np.float32))
    assert_allclose(scores, result.scores, atol=1e-5)
    assert_allclose(predicted[:, 0], result.model.predict(X), 1e-6)
    analyze(FRAME, method="nmf", preprocess="none", k=2, evaluate=[]).model.save("nmf.npz")
    assert "the method nmf" in cli("export", "nmf.npz", "-o", "o.onnx", status=2).err
