"""The hooks. Each fires once, when a plugin module is loaded, and returns a list of classes.

A plugin is a frozen dataclass with a class attribute `name`. Its fields are its options, and
each needs a default. A field called `seed` follows the run's seed unless the user sets it.
What each kind must do is in the `contracts.py` of the layer that calls it.
"""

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


# Each kind of plugin, with the methods that it must have. Its hook is pcalab_<kind>s.
KINDS = {
    "source": ("load",),
    "preprocessor": ("fit", "apply"),
    "solver": ("solve",),
    "method": ("fit", "transform"),
    "rule": ("choose",),
    "evaluator": ("evaluate",),
    "engine": ("start",),
}
