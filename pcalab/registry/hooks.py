"""The hooks that a plugin may implement, in the order in which they are called."""

from collections.abc import Iterable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("pcalab")
hookimpl = pluggy.HookimplMarker("pcalab")

# The hook of each kind of plugin is called pcalab_<kind>s. It is called once, and returns classes.
RUN_KINDS = (
    "source format check preprocessor solver method rule evaluator head output engine".split()
)
KINDS = [*RUN_KINDS, "renderer", "command"]


@hookspec(historic=True)
def pcalab_configure(manager: pluggy.PluginManager) -> None:
    """Called when the plugin is registered. The plugin may register or block other plugins."""


@hookspec
def pcalab_commands() -> Iterable[type]:
    """Return the subcommands of `pcalab`. This hook is also called for `pcalab --help`."""
    return ()


@hookspec
def pcalab_sources() -> Iterable[type]:
    """Return the sources that the key `data` can name."""
    return ()


@hookspec
def pcalab_formats() -> Iterable[type]:
    """Return the file formats that the key `data.format` or a file's suffix can name."""
    return ()


@hookspec
def pcalab_checks() -> Iterable[type]:
    """Return the checks that look at the data of every source, in the order in which they run."""
    return ()


@hookspec
def pcalab_preprocessors() -> Iterable[type]:
    """Return the steps that the keys `preprocess` and `missing` can name."""
    return ()


@hookspec
def pcalab_solvers() -> Iterable[type]:
    """Return the solvers that the key `solver` can name."""
    return ()


@hookspec
def pcalab_methods() -> Iterable[type]:
    """Return the methods that the key `method` can name."""
    return ()


@hookspec
def pcalab_rules() -> Iterable[type]:
    """Return the rules that the key `k` can name."""
    return ()


@hookspec
def pcalab_evaluators() -> Iterable[type]:
    """Return the evaluators that the keys `evaluate` and `also` can name."""
    return ()


@hookspec
def pcalab_heads() -> Iterable[type]:
    """Return the heads that evaluators save in a model."""
    return ()


@hookspec
def pcalab_outputs() -> Iterable[type]:
    """Return the outputs that the keys `outputs` and `also` can name."""
    return ()


@hookspec
def pcalab_engines() -> Iterable[type]:
    """Return the engines that the key `engine` can name."""
    return ()


@hookspec
def pcalab_translations(language: str) -> Mapping[str, str] | None:
    """Return the templates of messages in this language, by id. Called once for each language."""


@hookspec
def pcalab_run_finished(result: Any) -> None:
    """Called once for each run that finished, after its files are written and logged.

    `result` is a `Result`. If the hook raises an exception, the run is kept and the user gets a
    warning that names the plugin.
    """


@hookspec
def pcalab_renderers() -> Iterable[type]:
    """Return the renderers that can draw figures for `Result.plot`. The last one is used."""
    return ()
