"""Summarise each arm's held-out errors in the figures that a calibration reports."""

from collections.abc import Mapping

import numpy as np

from pcalab.api import Array, Context, Message


def rmse_name(context: Context) -> str:
    """Return the usual name of the RMSE, which says how the rows were held out."""
    return {"test": "RMSEP", "validation": "RMSEV"}.get(context.held_out or "", "RMSECV")


def error_metrics(errors: Mapping[str, Array], truth: Array) -> dict[str, float]:
    """Return each arm's bias, R² and RPD. An error is a prediction minus the measured value."""
    metrics = {f"bias/{arm}": float(error.mean()) for arm, error in errors.items()}
    if not np.ptp(truth):
        return metrics
    for arm, error in errors.items():
        mean_square = np.mean(np.square(error))
        metrics[f"r2/{arm}"] = 1 - mean_square / truth.var()
        if mean_square:
            metrics[f"rpd/{arm}"] = truth.std(ddof=1) / np.sqrt(mean_square)
    return metrics


def definitions(context: Context) -> list[str]:
    """Explain the figures once, and not again for the test rows."""
    if context.held_out == "test":
        return []
    template = (
        "{rmse} is the root mean squared error of {target} on held-out rows, and RMSEP is that "
        "error on the rows of data.test. Bias is the mean of predicted minus measured. RPD is the "
        "target's standard deviation divided by the root mean squared error."
    )
    target = context.data.target_name
    return [Message("regression.definitions", template, rmse=rmse_name(context), target=target)]
