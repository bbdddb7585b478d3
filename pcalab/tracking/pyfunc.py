"""A model.npz as an MLflow pyfunc model. MLflow imports this module by name: do not move it."""

from pathlib import Path
from typing import Any

from ..base.versions import versions
from ..fitting.model import Model


def save(model: Model, file: Path, folder: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    # MLflow refuses whole numbers for a `double` column, and a new file may hold either kind.
    inputs = Schema([ColSpec(AnyType(), name, required=False) for name in model.features])
    outputs = Schema([ColSpec("double", name) for name in model.score_names])
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=__name__,
        data_path=str(file),
        signature=ModelSignature(inputs, outputs),
        # pcalab itself is not listed: under its name, pip could fetch a stranger's package.
        pip_requirements=[f"{name}=={versions()[name]}" for name in ("mlflow", "numpy", "scipy")],
    )


class _Predictor:
    def __init__(self, model: Model):
        self.model = model

    def predict(self, frame: Any, params: Any = None) -> Any:
        import pandas as pd

        return pd.DataFrame(self.model.transform(frame), frame.index, self.model.score_names)


def _load_pyfunc(path: str) -> _Predictor:
    return _Predictor(Model.load(path))
