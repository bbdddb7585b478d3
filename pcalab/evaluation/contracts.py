"""The base class of evaluators, and the `Evaluation` that they return."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..fitting.contracts import Fitted, Table
from ..fitting.heads import Head
from ..registry.plugin import Plugin
from .context import Context
from .figures import Figure
from .metrics import Metric
from .sheets import Sheet


@dataclass(frozen=True)
class Evaluation:
    """What an evaluator found. Every field is optional.

    The terminal and the top of the report show only the headline and the main figure. Everything
    else is detail, which `--verbose` prints and the report folds away.

    Attributes:
        headline: One plain sentence with the main number, which fits on two lines of a terminal.
            The default is the first of `findings`.
        metrics: Numbers to log, by name.
        curves: Sequences of numbers by name. MLflow logs each as a metric with steps from 1.
        tables: Tables by name. Each is written as NAME.csv.
        figures: The figures for the report. The first is the main figure.
        findings: Sentences that give the details.
        heads: Fitted heads by name, which are saved with the model.
        declared: A `Metric` for each name in `metrics`, which says how runs are compared by it.
        predictors: Heads that each give the column `predicted`, by the name of their arm. The first
            is the default.
        methods: A sentence for the report's methods paragraph.
        flagged: The rows to mark among the scores, as values of `data.as_read`, the worst first.
        columns: Columns by which the rows can be coloured, each with a value for every row of
            `context.data`. Floats get a colour scale, and whole numbers or text are classes.
        sheets: The layout of the tables in the workbook.
        axes: The two components, counted from 1, whose scores show the result best. The report
            opens on these components.
        meanings: A phrase of at most 56 characters for each leading component, which the terminal
            prints in the table of components.
    """

    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    figures: Sequence[Figure] = ()
    findings: Sequence[str] = ()
    heads: Mapping[str, Fitted[Head]] = field(default_factory=dict)
    declared: Mapping[str, Metric] = field(default_factory=dict)
    predictors: Mapping[str, Fitted[Head]] = field(default_factory=dict)
    methods: str = ""
    flagged: Any = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    sheets: Sequence[Sheet] = ()
    headline: str = ""
    axes: Sequence[int] = ()
    meanings: Sequence[str] = ()


class Evaluator(Plugin, kind="evaluator"):
    """Measures a fitted run.

    Attributes:
        rowless: Whether the evaluator works from the covariance alone, as `data.matrix` requires.
        weighted: Whether the evaluator honours `data.weights`.
        workbook: Whether a run with this evaluator should write its tables to a workbook.
        automatic: Whether every run calls the evaluator where it `applies`, even if `evaluate` does
            not list it. Such an evaluator adds figures or findings, but no metric.
    """

    rowless: ClassVar[bool] = False
    weighted: ClassVar[bool] = False
    workbook: ClassVar[bool] = False
    automatic: ClassVar[bool] = False

    def applies(self, context: Context) -> bool:
        """Decide whether a run that has this evaluator only by default should call it.

        Args:
            context: The fitted run.

        Returns:
            False to leave the evaluator out without a warning.
        """
        return self.rowless or not context.data.rowless

    def suggestion(self, context: Context) -> str | None:
        """Suggest this evaluator to a run that did not use it.

        Args:
            context: The fitted run.

        Returns:
            A sentence of one line if the evaluator suits this data, and otherwise None. A run
            shows only the first suggestion, and asks outside plugins before the built-in plugins.
        """
        return None

    @abstractmethod
    def evaluate(self, context: Context) -> Evaluation:
        """Measure the run, or raise `Skip` with the reason why that cannot be done.

        Args:
            context: The fitted run, without its test rows.

        Returns:
            The metrics, findings, tables and figures.
        """

    def evaluate_test(self, context: Context) -> Evaluation:
        """Measure the test rows. This method is called once, after `evaluate`, if there are any.

        Args:
            context: The run with all its rows, and with one fold that holds out the test rows.

        Returns:
            The test rows' evaluation. pcalab puts "test/" before the names of its metrics.
        """
        return Evaluation()
