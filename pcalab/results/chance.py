"""Whether a run does better than guessing."""

from ..evaluation.metrics import Metric
from .record import Record

SIGNIFICANT = 0.05


def chance_metric(name: str) -> str:
    """The metric that holds what guessing scores: rmse/chance for rmse/pca."""
    return f"{name.rpartition('/')[0]}/chance"


def may_be_chance(run: Record, name: str) -> bool:
    """Whether it scores no better than guessing, or fails its test against that."""
    metric = run.declared.get(name, Metric())
    if run.metrics.get(metric.chance_p, 0) > SIGNIFICANT:
        return True
    level = run.metrics.get(chance_metric(name))
    is_a_score = metric.better and (metric.headline or metric.chance_p or metric.by_fold)
    if level is None or not is_a_score:
        return False  # a difference between two scores, say, has no such level
    gain = run.metrics[name] - level
    return (gain if metric.better == "higher" else -gain) <= 1e-9 * abs(level)
