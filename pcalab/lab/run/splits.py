"""Fixed splits: check them, and mark what was measured on the test rows."""

from dataclasses import replace

from ...base.errors import UserError, listing, plural, warn
from ...base.messages import Message
from ...data.dataset import SPLITS, Dataset
from ...evaluation.contracts import Evaluation
from ...evaluation.figures import figure_id
from ...evaluation.folds import Fold
from ...evaluation.leaks import describe_leak
from ...results.record import TEST


def check_split(data: Dataset) -> None:
    if data.split is None:
        return
    train = data.split == "train"
    if train.sum() < 2:
        raise UserError(
            f"data.split marks {plural(int(train.sum()), 'row')} as train, and a PCA needs two."
        )
    for split in filter(data.has, SPLITS[1:3]):
        known = train | (data.split == "validation") if split == "test" else train
        if leak := describe_leak(data, [Fold(known, data.split == split)]):
            warn(f"The {split} rows are not all new. {leak}")
        if data.labels is not None:
            theirs, taught = data.labels[data.split == split], {"", *data.labels[train]}
            if unseen := [label for label in theirs if label not in taught]:
                warn(
                    f"No training row has the class of {plural(len(unseen), f'{split} row')} "
                    f"({listing(dict.fromkeys(unseen), 5)}), so those count as wrong. The training "
                    f"classes are {listing(sorted(taught)[1:], 5)}."
                )


def with_test(own: Evaluation, test: Evaluation) -> Evaluation:
    """Both as one. What the test rows gave stays out of a sweep's table, and names no winner.

    Their findings come first if they declare a headline that the other rows do not.
    """
    declared = {
        TEST + name: replace(metric, headline=False, column=False, baseline_of="", stands_for="")
        for name, metric in test.declared.items()
    }
    figures = [
        replace(figure, title=_on_test_rows(figure.title), id=f"test_rows_{figure_id(figure)}")
        for figure in test.figures
    ]
    findings = [_on_test_rows(line) for line in test.findings]
    leads = bool(_headlines(test) - _headlines(own))
    return replace(
        own,
        metrics={**own.metrics, **{TEST + name: x for name, x in test.metrics.items()}},
        tables={**own.tables, **{f"test_{name}": table for name, table in test.tables.items()}},
        figures=[*figures, *own.figures] if leads else [*own.figures, *figures],
        findings=[*findings, *own.findings] if leads else [*own.findings, *findings],
        declared={**own.declared, **declared},
    )


def _on_test_rows(text: str) -> Message:
    return Message("splits.test_rows", "Test rows: {text}", text=text)


def _headlines(evaluation: Evaluation) -> set[str]:
    return {name for name, metric in evaluation.declared.items() if metric.headline}
