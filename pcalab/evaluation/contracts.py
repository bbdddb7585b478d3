"""What an evaluator must do, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from ..fitting.contracts import Predictor
from .context import Context
from .figures import Figure
from .metrics import Metric

Table: TypeAlias = Mapping[str, Any]  # column name to values


@dataclass(frozen=True)
class Evaluation:
    """What an evaluator found."""

    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)  # metrics stepped from 1
    tables: Mapping[str, Table] = field(default_factory=dict)  # each is written as NAME.csv
    figures: Sequence[Figure] = ()
    findings: Sequence[str] = ()  # plain sentences, for the terminal and the report
    limits: Mapping[str, float] = field(default_factory=dict)  # saved with the model
    declared: Mapping[str, Metric] = field(default_factory=dict)  # by the metric's name
    predictors: Mapping[str, Predictor] = field(default_factory=dict)  # saved with the model
    methods: str = ""  # a sentence for the report's methods paragraph
    flagged: Any = ()  # `data.as_read` of the rows to mark among the scores, the worst first


class Evaluator(Protocol):
    """Measures a fitted PCA.

    Optional: `uses`, the names of plugins that it gets from `Context.plugin`;
    `evaluate_test(context)`, which is called once if there are test rows, with one fold that holds
    them out; `rowless = True` if it works from the covariance alone when `data.rowless` is set.
    """

    def evaluate(self, context: Context) -> Evaluation: ...
