"""An experiment lab for principal component analysis.

Users need `PCA`, `run` and `Model`; plugin authors need `pcalab.api` and `pcalab.testing`.
Each name is imported on first use, so that `import pcalab` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import PcalabWarning, UserError
    from .estimator import PCA
    from .fitting.model import Model
    from .lab.execute import run

__all__ = ["PCA", "Model", "PcalabWarning", "UserError", "run"]

_HOMES = {
    "PCA": "estimator",
    "Model": "model",
    "PcalabWarning": "base.errors",
    "UserError": "base.errors",
    "run": "lab.execute",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pcalab")
    if name not in _HOMES:
        raise AttributeError(f"module 'pcalab' has no attribute {name!r}")
    return getattr(import_module(f"pcalab.{_HOMES[name]}"), name)
