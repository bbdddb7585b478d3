"""The hooks. Each fires once, when a plugin module is loaded, and returns a list of classes."""

from collections.abc import Iterable

import pluggy

from .contracts import Engine, Evaluator, Preprocessor, Rule, Solver, Source

hookspec = pluggy.HookspecMarker("pcalab")
hookimpl = pluggy.HookimplMarker("pcalab")


@hookspec
def pcalab_sources() -> Iterable[type[Source]]:
    """Values for `data`."""
    return ()


@hookspec
def pcalab_preprocessors() -> Iterable[type[Preprocessor]]:
    """Values for `preprocess` and `missing`."""
    return ()


@hookspec
def pcalab_solvers() -> Iterable[type[Solver]]:
    """Values for `solver`."""
    return ()


@hookspec
def pcalab_rules() -> Iterable[type[Rule]]:
    """Values for `k`."""
    return ()


@hookspec
def pcalab_evaluators() -> Iterable[type[Evaluator]]:
    """Values for `evaluate`."""
    return ()


@hookspec
def pcalab_engines() -> Iterable[type[Engine]]:
    """Values for `engine`."""
    return ()


# Each kind of plugin, with the methods that it must have. Its hook is pcalab_<kind>s.
KINDS = {
    "source": ("load",),
    "preprocessor": ("fit", "apply"),
    "solver": ("solve",),
    "rule": ("choose",),
    "evaluator": ("evaluate",),
    "engine": ("start",),
}
