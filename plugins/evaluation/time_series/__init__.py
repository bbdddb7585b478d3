"""Draw the scores of a time series against its dates, and notice levels that trend."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import TimeSeries

    return [TimeSeries]
