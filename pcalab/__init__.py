"""An experiment lab for principal component analysis.

`analyze` runs in memory, `run` and `sweep` also log, and `load` reads a run back.
`inspect` shows how data would be read, and `compare` sets runs side by side.
`PCA` is for scikit-learn code.
Plugin authors need `pcalab.api` and `pcalab.testing`.
Each name is imported on first use, so that `import pcalab` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import PcalabWarning, UserError
    from .estimator import PCA
    from .fitting.model import Model
    from .lab.analysis import analyze
    from .lab.calls import run, sweep
    from .lab.inspection import inspect
    from .lab.stored.comparing import compare
    from .lab.stored.loading import load

__all__ = [
    "PCA",
    "Model",
    "PcalabWarning",
    "UserError",
    "analyze",
    "compare",
    "inspect",
    "load",
    "run",
    "sweep",
]

_HOMES = {
    "PCA": "estimator",
    "Model": "fitting.model",
    "PcalabWarning": "base.errors",
    "UserError": "base.errors",
    "analyze": "lab.analysis",
    "compare": "lab.stored.comparing",
    "inspect": "lab.inspection",
    "load": "lab.stored.loading",
    "run": "lab.calls",
    "sweep": "lab.calls",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pcalab")
    if name not in _HOMES:
        raise AttributeError(f"module 'pcalab' has no attribute {name!r}")
    return getattr(import_module(f"pcalab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
