"""Tools for a plugin that exports a model: the model as a program of plain operations."""

from ..base.files import atomic
from ..fitting.program import Tracer
from ..fitting.symbols import CannotExport, Program
from ..tracking.scorer import needed

__all__ = ["CannotExport", "Program", "Tracer", "atomic", "needed"]
