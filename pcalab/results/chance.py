"""Decide which of several runs do better than guessing."""

from collections.abc import Sequence

from .record import Record, metric_of

SIGNIFICANT = 0.05
SMALLEST_P = 0.001  # that a permutation test gives, so it passes among any number of runs


def chance_metric(name: str) -> str:
    """The metric that holds what guessing scores: rmse/chance for rmse/pca."""
    return f"{name.rpartition('/')[0]}/chance"


def beating_chance(runs: Sequence[Record], name: str) -> list[Record]:
    """Return the runs that beat chance, allowing for their number (Benjamini and Hochberg, 1995).

    Among enough runs on noise, one passes its own test by luck, and would be named the winner.
    """
    ordered = sorted(_p_value(run, name) for run in runs)
    passing = [p for rank, p in enumerate(ordered, 1) if p <= SIGNIFICANT * rank / len(runs)]
    level = max([SMALLEST_P, *passing])
    return [run for run in runs if _p_value(run, name) <= level and _is_ahead(run, name)]


def _p_value(run: Record, name: str) -> float:
    """Return the run's p-value against chance, or 0 if the metric has no such test."""
    return run.metrics.get(metric_of(run, name).chance_p, 0)


def _is_ahead(run: Record, name: str) -> bool:
    metric = metric_of(run, name)
    level = run.metrics.get(chance_metric(name))
    is_a_score = metric.headline or metric.chance_p or metric.by_fold or metric.baseline_of
    if level is None or not (metric.better and is_a_score):
        return True  # a difference between two scores, say, has no such level
    gain = run.metrics[name] - level
    return (gain if metric.better == "higher" else -gain) > 1e-9 * abs(level)
