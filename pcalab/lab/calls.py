"""`pcalab.run` and `pcalab.sweep`: the commands of those names, for Python."""

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..base.errors import UserError
from ..config.keys import reader_of
from ..config.overrides import as_value
from ..config.request import (
    Parser,
    Request,
    add_plugin_flag,
    add_run_flags,
    request_from,
    sweep_request,
)
from ..registry.host import as_list, installed
from ..results.result import Results
from .python_call import is_parameter, read_call
from .run.python_data import is_path
from .stored.loading import written_result
from .sweep.execute import execute, raise_if_failed


def run(*overrides: Any, plugins: Sequence[Any] = (), **keys: Any) -> Any:
    """Do what `pcalab run` does: compute a run, write its files and log it to MLflow.

    A single run that fails raises `UserError` for a mistake in the config or the data, and
    otherwise `RuntimeError`.

    Args:
        *overrides: The words of the command line. The first may instead be a frame, an array or a
            sparse matrix.
        plugins: Further plugins, as for `analyze`.
        **keys: Config keys, as for `analyze`.

    Returns:
        A `Result`. With `-m` or a list to sweep over, a list of results, in which a failed job
        has an `error`.
    """
    return _call(request_from, overrides, plugins, keys)


def sweep(
    name: str | os.PathLike[str], /, *overrides: Any, plugins: Sequence[Any] = (), **keys: Any
) -> Results:
    """Do what `pcalab sweep` does: run a shipped sweep or a YAML file.

    Args:
        name: The name of a shipped sweep, or the path of a YAML file.
        *overrides: Further words of the command line, or the data, as for `run`.
        plugins: Further plugins, as for `analyze`.
        **keys: Config keys, as for `analyze`.

    Returns:
        A result for each job. A failed job has an `error`.
    """
    return _call(partial(sweep_request, os.fspath(name)), overrides, plugins, keys)


def _call(
    to_request: Callable[[argparse.Namespace], Request],
    overrides: Sequence[Any],
    plugins: Sequence[Any],
    keywords: dict[str, Any],
) -> Any:
    words = [str(item) for item in overrides if is_path(item) or isinstance(item, int)]
    held = [item for item in overrides if not (is_path(item) or isinstance(item, int))]
    if "data" in keywords and not _names_data(keywords["data"]):
        held.append(keywords.pop("data"))
    parser = Parser(prog="pcalab run", add_help=False)
    add_run_flags(parser)
    add_plugin_flag(parser)
    request = to_request(parser.parse_intermixed_args(words))
    if len(held) + (request.data is not None) > 1:
        raise UserError("Give one data set. Labels go in a keyword, as in label=y.")
    every_plugin = [*request.plugins, *as_list(plugins)]
    call = read_call(held[0] if held else None, every_plugin, keywords, request.multirun)
    first = [f"data={call.source or reader_of(installed()).name}"] if held else []
    more = [_override(key, value, key in call.swept) for key, value in call.keys.items()]
    files = call.host.files
    request = replace(
        request,
        overrides=[*first, *request.overrides, *more],
        plugins=files,
        multirun=request.multirun or bool(call.swept),
    )

    with call.host.at_work():  # so that the files are not loaded again
        finished = execute(request, given=call.given)

    columns = call.given.columns if call.given else ()
    results = Results(written_result(x, finished.uri, files, columns) for x in finished.records)
    if finished.sweep_errors:
        raise finished.sweep_errors[0]
    if finished.sweep_dir:
        return results
    raise_if_failed(finished.records[0])
    return results[0]


def _names_data(value: Any) -> bool:
    """Return whether the keyword `data` is a name, a list of names or a section, and no rows."""
    are_names = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return are_names or is_path(value) or isinstance(value, dict)


def _override(key: str, value: Any, is_swept: bool) -> str:
    if is_parameter(key) and not _is_plain(value):
        raise UserError(
            f"{key} cannot be logged, because a config holds only text and numbers. Set this "
            "parameter on the estimator, and pass the estimator itself."
        )
    return f"{key}={','.join(map(as_value, value if is_swept else [value]))}"


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | None)
