"""`Model` under the name that stored things know it by."""

import sys

from .fitting import steps
from .fitting.model import Model

__all__ = ["Model"]

# A user's own pickle of a model names this module first, and then `pcalab.steps`.
sys.modules["pcalab.steps"] = steps
