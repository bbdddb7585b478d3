"""A logged model runs without pcalab, and is found through MLflow's registry."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import normal

X = 20 + np.sin(np.arange(24) / 3) * (4 + normal(50, 1)) + normal(50, 24, 1)
X[[3, 17], [2, 9]] = np.nan
FRAME = pd.DataFrame(X).add_prefix("w").assign(y=np.nansum(X[:, :5], axis=1))
STEPS = ["log", "savgol", "msc", "normalize", "snv", "robust", "pareto", "standardize"]
APPLY = """
import importlib.util, sys, mlflow, pandas as pd
assert not importlib.util.find_spec("pcalab")
model, frame = mlflow.pyfunc.load_model(sys.argv[1]), pd.read_csv("t.csv")
scores = model.predict(frame.iloc[:, ::-1], {"predict": "pls"})
assert scores.equals(model.predict(frame.iloc[:, :-1].to_numpy(), {"predict": "pls"}))
scores.to_csv("served.csv", index=False)
"""


@pytest.mark.system
def test_the_logged_model_runs_in_an_empty_environment(cli, client):
    FRAME.to_csv("t.csv", index=False)
    keys = {"target": "y", "k": 3, "preprocess": STEPS, "missing": "iterative", "whiten": "pca"}
    result = pcalab.run("t.csv", "tracking.log_model=true", **keys)
    assert not any("example" in warning for warning in result.warnings)
    model, uv = (
        Path(client.download_artifacts(result.run_id, "model")),
        [sys.executable, "-m", "uv"],
    )
    subprocess.run([*uv, "venv", "-q", "-p", sys.executable, "empty"], check=True)
    subprocess.run(
        [*uv, "pip", "install", "-q", "-p", "empty", "-r", model / "requirements.txt"], check=True
    )
    subprocess.run(["empty/bin/python", "-I", "-c", APPLY, model], check=True)
    served = pd.read_csv("served.csv")
    assert_allclose(served.iloc[:, :3], result.scores, atol=1e-9)
    assert_allclose(served.predicted, result.model.predict(X, "pls"))


def test_registered_models_by_uri(cli, client):
    FRAME.to_csv("t.csv", index=False)
    result = pcalab.run("t.csv", "tracking.log_model=true", k=2, evaluate=[])
    client.create_registered_model("pca")
    client.create_model_version("pca", f"runs:/{result.run_id}/model")
    client.set_registered_model_alias("pca", "best", "1")
    experiment_id = client.get_run(result.run_id).info.experiment_id
    logged = client.create_logged_model(experiment_id, source_run_id=result.run_id).model_id
    for name in ("pca/1", "pca@best", "pca/latest", "pca/None", logged):
        uri = f"models:/{name}"
        assert pcalab.load(uri).run_id == result.run_id
    cli("transform", "models:/pca/1", "t.csv", "-o", "out.npy")
    assert_allclose(np.load("out.npy"), result.scores)
    assert (
        "models:/pca/2" in cli("transform", "models:/pca/2", "t.csv", "-o", "o.csv", status=2).err
    )
