"""`pcalab.analyze`: one run in this process, with no Hydra, no MLflow and no file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..base import resources
from ..base.cache import Cache
from ..base.errors import UserError, collect_warnings, warn
from ..config.keys import default_config, flatten
from ..config.settings import Settings, read_settings, warn_of_plugins
from ..registry.host import Host, host_for
from ..results.record import Record
from ..results.result import Result
from ..tracking.run_context import without_autologging
from .run.experiment import cache_limit, load_data, run_experiment
from .run.in_memory import InMemory
from .run.python_data import PythonData, is_path, receive
from .run.recording import record_data, record_figures, record_outcome


def analyze(data: Any, *, plugins: Sequence[str] = (), **keys: Any) -> Result:
    """Run a PCA and its evaluators, and keep the result in memory.

    Args:
        data: A pandas or polars frame, an array, a sparse matrix, a path, or the name of a built-in
            data set.
        plugins: The paths of plugin files to load.
        **keys: Config keys, such as `k=2`, `cv={"folds": 10}` or `drop=["year"]`. `label`,
            `target`, `id`, `groups` and `split` take a column's name, or an array with a value for
            each row.

    Returns:
        The run's result. Nothing is written or logged.
    """
    settings, given = settings_for(data, plugins, keys)
    host = settings.host
    if outputs := [output.name for output in settings.outputs if settings.is_asked_for(output)]:
        raise UserError(f"analyze writes no file, so the output {outputs[0]} needs pcalab.run.")
    memory = settings.memory or resources.budget()
    with (
        collect_warnings(settings.translate) as messages,
        resources.using(memory=memory),
        without_autologging(),
        host.at_work(),
    ):
        warn_of_plugins(host, flatten(keys), flatten(settings.config))
        record = Record(warnings=messages)
        with settings.engine.start() as reduce, resources.using(reduce=reduce):
            loaded = load_data(settings, given)
            record_data(record, loaded, settings)
            outcome = run_experiment(settings, loaded, Cache(cache_limit(memory)))
            record_outcome(record, outcome, settings)
            record_figures(record, outcome, settings)
            parts = InMemory(outcome, given.index_of(loaded) if given else None, host.files)
            if loaded.rows.array is not None and not loaded.rowless:
                parts.hold_scores()
    for message in messages:
        warn(message)
    return Result(record, parts, given.columns if given else ())


def settings_for(
    data: Any, plugins: Sequence[str], keywords: Mapping[str, Any]
) -> tuple[Settings, PythonData | None]:
    """Return the settings for a call from Python, and the caller's data if it is in memory."""
    if data is None:
        raise UserError("There is no data. Give a DataFrame, an array, a sparse matrix or a path.")
    host = host_for(plugins)
    given, keys = receive(data, keywords, host)
    if is_path(data):
        built_in = data in host.names("source") and not Path(data).exists()
        keys["data.name" if built_in else "data.path"] = os.fspath(data)
    return read_settings(_config(keys, host), host), given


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
