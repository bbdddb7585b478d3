"""What MLflow's users have chosen, and expect of any run."""

import getpass
import json
import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..results.record import Record


def without_autologging() -> AbstractContextManager[Any]:
    """A caller's `mlflow.autolog()` would log each of our inner fits as a run."""
    if "mlflow" not in sys.modules:
        return nullcontext()
    from mlflow.utils.autologging_utils import disable_autologging

    return disable_autologging()


def chosen_experiment() -> tuple[str | None, str | None]:
    """MLflow's own choice, as an id or else as a name."""
    from mlflow.tracking import fluent

    name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
    by_id = None if name else os.environ.get("MLFLOW_EXPERIMENT_ID")
    return fluent._active_experiment_id or by_id, name


@cache
def origin_tags(folder: str) -> dict[str, str | None]:
    """Who ran it, and the commit of the project in which they stood."""
    from mlflow.utils.git_utils import get_git_commit

    user = os.environ.get("MLFLOW_TRACKING_USERNAME")
    with suppress(OSError, KeyError):  # a container's user may have no name
        user = user or getpass.getuser()
    return {"mlflow.user": user, "mlflow.source.git.commit": get_git_commit(folder)}


def dataset_input(record: Record) -> Any:
    from mlflow.entities import Dataset, DatasetInput, InputTag

    path = record.params.get("data.path")
    source: dict[str, Any] = {"tags": {"mlflow.source.name": f"pcalab {record.params['data']}"}}
    kind = "code"
    if path:
        kind, source = "local", {"uri": str(Path(record.working_dir, path))}
    profile = json.dumps({"num_rows": record.n_samples, "num_features": record.n_features})
    data = Dataset(
        record.data_name[:500], str(record.fingerprint), kind, json.dumps(source), profile=profile
    )
    return DatasetInput(data, [InputTag("mlflow.data.context", "training")])
