"""All that a plugin needs, and all that the built-in ones use. See docs/plugins.md."""

from .base.errors import Failure, MissingColumns, Skip, UserError, listing, plural, unknown, warn
from .base.names import match_names, natural, numbered
from .base.resources import budget, fits, progress, require, should_stream
from .base.seeds import random_stream, seeded_choice
from .base.threads import one_blas_thread, thread_count
from .data.blocks import Array, Block, dense, gaps, is_sparse, shifted, slices
from .data.dataset import Dataset
from .data.inputs import as_text
from .data.matrix import Matrix
from .data.rows import Part, Rows
from .evaluation.context import Context
from .evaluation.contracts import Evaluation
from .evaluation.figures import (
    MOST_POINTS,
    Figure,
    Heatmap,
    Plot,
    Series,
    picture_strips,
    scatter,
    spread_counts,
)
from .evaluation.folds import Fold
from .evaluation.intervals import Interval, corrected_interval
from .evaluation.metrics import Metric
from .evaluation.neighbours import Distance, nearest
from .evaluation.ordering import feature_order
from .fitting.contracts import Predictor, Solution, Spectrum, State
from .fitting.model import Model
from .fitting.program import Symbol
from .fitting.solving import solve, trust_floor
from .fitting.steps import is_imputer
from .registry.hooks import hookimpl
from .registry.host import PLUGIN_FILE_MODULE, build
from .registry.options import Count, NonNegative, Positive, Share, Whole

__all__ = [
    "Array",
    "Block",
    "Context",
    "Count",
    "Dataset",
    "Distance",
    "Evaluation",
    "Failure",
    "Figure",
    "Fold",
    "Heatmap",
    "Interval",
    "MOST_POINTS",
    "Matrix",
    "Metric",
    "MissingColumns",
    "Model",
    "NonNegative",
    "PLUGIN_FILE_MODULE",
    "Part",
    "Plot",
    "Positive",
    "Predictor",
    "Rows",
    "Series",
    "Share",
    "Skip",
    "Solution",
    "Spectrum",
    "State",
    "Symbol",
    "UserError",
    "Whole",
    "as_text",
    "budget",
    "build",
    "corrected_interval",
    "dense",
    "feature_order",
    "fits",
    "gaps",
    "hookimpl",
    "is_imputer",
    "is_sparse",
    "listing",
    "match_names",
    "natural",
    "nearest",
    "numbered",
    "one_blas_thread",
    "picture_strips",
    "plural",
    "progress",
    "random_stream",
    "require",
    "scatter",
    "seeded_choice",
    "shifted",
    "should_stream",
    "slices",
    "solve",
    "spread_counts",
    "thread_count",
    "trust_floor",
    "unknown",
    "warn",
]
