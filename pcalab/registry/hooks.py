"""The hooks. Each fires once, when a plugin module is loaded, and returns a list of classes."""

from collections.abc import Iterable

import pluggy

hookspec = pluggy.HookspecMarker("pcalab")
hookimpl = pluggy.HookimplMarker("pcalab")


@hookspec
def pcalab_sources() -> Iterable[type]:
    """Values for `data`."""
    return ()


@hookspec
def pcalab_preprocessors() -> Iterable[type]:
    """Values for `preprocess` and `missing`."""
    return ()


@hookspec
def pcalab_solvers() -> Iterable[type]:
    """Values for `solver`."""
    return ()


@hookspec
def pcalab_methods() -> Iterable[type]:
    """Values for `method`."""
    return ()


@hookspec
def pcalab_rules() -> Iterable[type]:
    """Values for `k`."""
    return ()


@hookspec
def pcalab_evaluators() -> Iterable[type]:
    """Values for `evaluate`."""
    return ()


@hookspec
def pcalab_engines() -> Iterable[type]:
    """Values for `engine`."""
    return ()


@hookspec
def pcalab_formats() -> Iterable[type]:
    """Values for `data.format`, and readers of their suffixes."""
    return ()


@hookspec
def pcalab_heads() -> Iterable[type]:
    """The parts that evaluators leave in a model."""
    return ()


# The hook of each kind is pcalab_<kind>s.
KINDS = "source format preprocessor solver method rule evaluator head engine".split()
