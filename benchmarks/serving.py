"""The time to score one row of wine with a saved model, the logged pyfunc model, and ONNX.

python benchmarks/serving.py

Needs `pip install ".[onnx]" onnxruntime`.
"""

import contextlib
import tempfile
from functools import partial

import onnxruntime
from sklearn.datasets import load_wine

import pcalab
from measure import best_time, header, row
from pcalab.cli import main

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    result = pcalab.run("data=wine", "k=5", "tracking.log_model=true")
    main(["export", result.output_dir, "-o", "model.onnx"])
    import mlflow  # after pcalab, which turns its telemetry off

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    one, session = load_wine().data[:1], onnxruntime.InferenceSession("model.onnx")
    ways = {
        "Model.transform": partial(result.model.transform, one),
        "pyfunc": partial(mlflow.pyfunc.load_model(f"runs:/{result.run_id}/model").predict, one),
        "onnxruntime": partial(session.run, None, {"X": one}),
    }
    times = {name: best_time(work, 2000) for name, work in ways.items()}
    header("Way", "Microseconds", "÷ Model.transform")
    for name, seconds in times.items():
        row(name, f"{1e6 * seconds:.0f}", f"{seconds / times['Model.transform']:.2f}")
