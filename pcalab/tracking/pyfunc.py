"""A model.npz as an MLflow pyfunc model. MLflow imports this module by name: do not move it."""

import shutil
import tempfile
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..fitting.model import Model

NEEDED = ("mlflow", "numpy", "pandas", "scipy")
SCORER = Path(__file__).with_name("pcalab_scorer_1.py")


def save(file: Path, program: Path | None, names: Sequence[str], folder: Path, run: str) -> None:
    """With its `program` the model stands alone. Without, pcalab and the steps' plugins run it."""
    import mlflow.pyfunc
    from mlflow.models import Model as Described
    from mlflow.models import ModelSignature
    from mlflow.types.schema import ColSpec, ParamSchema, ParamSpec, Schema

    # MLflow would hold inputs to named columns or to an array, and both are welcome.
    outputs = Schema([ColSpec("double", name) for name in names])
    signature = ModelSignature(None, outputs, ParamSchema([ParamSpec("predict", "string", "")]))
    with tempfile.TemporaryDirectory() as place, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*input example")
        how: dict[str, Any] = {"loader_module": __name__, "data_path": str(file)}
        if program:
            (data := Path(place, "model")).mkdir()
            shutil.copy(file, data)
            shutil.copy(program, data)
            how = {
                "loader_module": SCORER.stem,
                "data_path": str(data),
                "code_paths": [str(SCORER)],
            }
        mlflow.pyfunc.save_model(
            str(folder),
            mlflow_model=Described(run_id=run, artifact_path="model"),
            signature=signature,
            # pcalab itself is never listed: under its name, pip could fetch a stranger's package.
            pip_requirements=[f"{name}=={version(name)}" for name in NEEDED],
            **how,
        )


class _Predictor:
    def __init__(self, model: Model):
        self.model = model

    def predict(self, frame: Any, params: Any = None) -> Any:
        import pandas as pd

        index = frame.index if isinstance(frame, pd.DataFrame) else None
        scores = pd.DataFrame(self.model.transform(frame), index, self.model.score_names)
        if arm := (params or {}).get("predict"):
            scores["predicted"] = self.model.predict(frame, arm)
        return scores


def _load_pyfunc(path: str) -> _Predictor:
    return _Predictor(Model.load(path))
