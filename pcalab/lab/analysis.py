"""`pcalab.analyze`: one run in this process, with no Hydra, no MLflow and no file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base import resources
from ..base.cache import Cache
from ..base.errors import UserError, collect_warnings, warn
from ..config.keys import default_config, flatten
from ..config.settings import read_settings, warn_of_plugins
from ..data.rows import Rows
from ..fitting.model import Model
from ..registry.host import Host, host_for
from ..results.record import Record
from ..tracking.run_context import without_autologging
from .run.experiment import Outcome, cache_limit, load_data, run_experiment
from .run.python_data import is_path, receive
from .run.recording import record_data, record_figures, record_outcome
from .stored.result import Result


def analyze(data: Any, *, plugins: Sequence[str] = (), **keys: Any) -> Result:
    """Run a PCA and its evaluators, and keep the result in memory.

    `data` is a pandas or polars frame, an array, a sparse matrix, a path, or the name of a
    built-in set. `label`, `target`, `id`, `groups` and `split` are column names, or arrays with a
    value for each row.

    Other keywords are config keys: `k=2`, `cv={"folds": 10}`, `drop=["year"]`. `plugins`
    names plugin files.
    """
    if data is None:
        raise UserError("There is no data. Give a DataFrame, an array, a sparse matrix or a path.")
    host = host_for(plugins)
    given, keys = receive(data, keys, host)
    if is_path(data):
        built_in = data in host.names("source") and not Path(data).exists()
        keys["data.name" if built_in else "data.path"] = os.fspath(data)
    settings = read_settings(_config(keys, host), host)
    memory = settings.memory or resources.budget()
    with collect_warnings() as messages, resources.using(memory=memory), without_autologging():
        warn_of_plugins(host, keys, flatten(settings.config))
        record = Record(warnings=messages)
        with settings.engine.start() as reduce, resources.using(reduce=reduce):
            loaded = load_data(settings, given)
            record_data(record, loaded, settings)
            outcome = run_experiment(settings, loaded, Cache(cache_limit(memory)))
            record_outcome(record, outcome, settings)
            record_figures(record, outcome, settings)
            parts = Computed(outcome, given.index_of(loaded) if given else None)
    for message in messages:
        warn(message)
    return Result(record, parts, given.columns if given else ())


def _config(keys: Mapping[str, Any], host: Host) -> dict[str, Any]:
    config = default_config(host)
    for key, value in keys.items():
        *path, last = key.split(".")
        if key.partition(".")[0] in ("tracking", "sweep", "hydra"):
            raise UserError(f"analyze logs nothing and runs once, so {key} needs pcalab.run.")
        section = config
        for name in path:
            if not isinstance(section := section.setdefault(name, {}), dict):
                raise UserError(f"Unknown key {key!r}: {name} is a plain value.")
        section[last] = value
    return config


class Computed:
    """The parts of a result that was never written."""

    def __init__(self, outcome: Outcome, index: Any):
        data = outcome.data
        self._model, self._tables = outcome.model, outcome.tables
        self._index = index
        self._names = data.ids
        self._id_name = data.id_name
        # Now if they fit, since the caller may change the array afterwards.
        self._rows: Rows | None = data.rows
        self._scores = None
        if data.rows.array is not None and not data.rowless and resources.fits(self._bytes()):
            self._scores, self._rows = self._transform(), None

    def with_figures(self, record: Record) -> Record:
        return record

    def model(self) -> Model:
        return self._model

    def scores(self, model: Model) -> Any:
        import pandas as pd

        scores = self._transform() if self._scores is None else self._scores
        names = range(1, len(scores) + 1) if self._names is None else self._names
        index = pd.Index(names, name=self._id_name) if self._index is None else self._index
        return pd.DataFrame(scores, index, model.score_names)

    def tables(self) -> dict[str, Any]:
        import pandas as pd

        return {name: pd.DataFrame(dict(table)) for name, table in self._tables.items()}

    def _bytes(self) -> int:
        return 16 * self._model.n_samples * len(self._model.score_names)

    def _transform(self) -> Any:
        assert self._rows is not None
        resources.require(self._bytes(), "Holding the scores", "pcalab.run writes them to a file")
        return np.concatenate([self._model.usable_scores(block) for block in self._rows.stored()])
