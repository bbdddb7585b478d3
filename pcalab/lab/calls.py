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
from ..registry.host import as_files, host_for, installed
from ..results.result import Results
from .run.python_data import is_path, receive
from .stored.loading import written_result
from .sweep.execute import execute, raise_if_failed


def run(*overrides: Any, plugins: Sequence[str] = (), **keys: Any) -> Any:
    """Do what `pcalab run` does with these arguments, and return the result.

    The first may be a frame, an array or a sparse matrix, and the keywords are those of
    `analyze`. With `-m` this returns a list, in which a failed job has an `error`. A single run
    that fails raises: `UserError` for a mistake in the config or the data, else `RuntimeError`.
    """
    return _call(request_from, overrides, plugins, keys)


def sweep(
    name: str | os.PathLike[str], /, *overrides: Any, plugins: Sequence[str] = (), **keys: Any
) -> Results:
    """Do what `pcalab sweep` does: run a shipped sweep or a YAML file. The rest is as for `run`."""
    return _call(partial(sweep_request, os.fspath(name)), overrides, plugins, keys)


def _call(
    to_request: Callable[[argparse.Namespace], Request],
    overrides: Sequence[Any],
    plugins: Sequence[str],
    keywords: dict[str, Any],
) -> Any:
    words = [str(one) for one in overrides if is_path(one) or isinstance(one, int)]
    held = [one for one in overrides if not (is_path(one) or isinstance(one, int))]
    if not is_path(keywords.get("data", "")) and not isinstance(keywords["data"], dict):
        held.append(keywords.pop("data"))
    parser = Parser(prog="pcalab run", add_help=False)
    add_run_flags(parser)
    add_plugin_flag(parser)
    request = to_request(parser.parse_intermixed_args(words))
    if len(held) + (request.data is not None) > 1:
        raise UserError("Give one data set. Labels go in a keyword, as in label=y.")
    files = [*request.plugins, *as_files(plugins)]
    given, keys = receive(held[0] if held else None, keywords, host_for(files))
    more = [f"{key}={as_value(value)}" for key, value in keys.items()]
    first = [f"data={reader_of(installed()).name}"] if held else []
    request = replace(request, overrides=[*first, *request.overrides, *more], plugins=files)

    finished = execute(request, given=given)

    columns = given.columns if given else ()
    results = Results(written_result(x, finished.uri, files, columns) for x in finished.records)
    if finished.sweep_dir:
        return results
    raise_if_failed(finished.records[0])
    return results[0]
