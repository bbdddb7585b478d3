"""What an evaluator must do, and what it returns."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..fitting.contracts import Fitted, Head, Table
from ..registry.plugin import Plugin
from .context import Context
from .figures import Figure
from .metrics import Metric
from .sheets import Sheet


@dataclass(frozen=True)
class Evaluation:
    """What an evaluator found."""

    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)  # metrics stepped from 1
    tables: Mapping[str, Table] = field(default_factory=dict)  # each is written as NAME.csv
    figures: Sequence[Figure] = ()
    findings: Sequence[str] = ()  # plain sentences, for the terminal and the report
    heads: Mapping[str, Fitted[Head]] = field(default_factory=dict)  # saved with the model
    declared: Mapping[str, Metric] = field(default_factory=dict)  # by the metric's name
    # Heads that each give `predicted`, by the name of their arm. The first is the default.
    predictors: Mapping[str, Fitted[Head]] = field(default_factory=dict)
    methods: str = ""  # a sentence for the report's methods paragraph
    flagged: Any = ()  # `data.as_read` of the rows to mark among the scores, the worst first
    # To colour the rows by: a value for each row of `context.data`. Floats get a scale of colours,
    # and whole numbers or text are classes.
    columns: Mapping[str, Any] = field(default_factory=dict)
    sheets: Sequence[Sheet] = ()  # how the tables are laid out in the workbook


class Evaluator(Plugin, kind="evaluator"):
    """Measures a fitted run."""

    rowless: ClassVar[bool] = False  # it works from the covariance alone, as with data.matrix
    weighted: ClassVar[bool] = False  # it honours `data.weights`
    workbook: ClassVar[bool] = False  # its tables are for handing in, so the run writes a workbook

    def applies(self, context: Context) -> bool:
        """If not, a run that has it only by default leaves it out in silence."""
        return self.rowless or not context.data.rowless

    def suggestion(self, context: Context) -> str | None:
        """For a run that went without it: a sentence, if it would be a good next step."""
        return None

    @abstractmethod
    def evaluate(self, context: Context) -> Evaluation: ...

    def evaluate_test(self, context: Context) -> Evaluation:
        """Called once if there are test rows, with one fold that holds them out."""
        return Evaluation()
