"""All that a plugin needs, and all that the built-in ones use. See docs/plugins.md."""

from .blocks import Array, Block, dense, gaps, is_sparse, shifted, slices
from .context import Context
from .contracts import Evaluation, Skip, Solution, Spectrum, State
from .dataset import Dataset, as_text
from .errors import Failure, MissingColumns, UserError, listing, plural, unknown, warn
from .figures import (
    MOST_POINTS,
    Figure,
    Heatmap,
    Plot,
    Series,
    picture_strips,
    scatter,
    spread_counts,
)
from .folds import Fold
from .hookspecs import hookimpl
from .host import PLUGIN_FILE_MODULE, build
from .intervals import Interval, corrected_interval
from .matrix import Matrix
from .model import Model
from .names import match_names, natural, numbered
from .neighbours import Distance, nearest
from .options import Count, NonNegative, Positive, Share, Whole
from .resources import budget, fits, progress, require, should_stream
from .rows import Part, Rows
from .seeds import random_stream, seeded_choice
from .solving import solve, trust_floor
from .steps import is_imputer
from .threads import one_blas_thread, thread_count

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
    "MissingColumns",
    "Model",
    "NonNegative",
    "PLUGIN_FILE_MODULE",
    "Part",
    "Plot",
    "Positive",
    "Rows",
    "Series",
    "Share",
    "Skip",
    "Solution",
    "Spectrum",
    "State",
    "UserError",
    "Whole",
    "as_text",
    "budget",
    "build",
    "corrected_interval",
    "dense",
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
