"""Score the alarms against rows that are known to be faulty."""

import numpy as np

from pcalab.api import (
    Array,
    Dataset,
    Evaluation,
    Message,
    Metric,
    UserError,
    join_messages,
    listing,
    match_names,
)

NORMAL = ("", "0", "false", "no", "n", "none", "normal", "ok", "good", "正常", "否", "无")
DECLARED = {
    "outliers/auc": Metric(
        "higher", "share", headline=True, heading="AUC", title="area under the ROC curve"
    ),
    "outliers/recall": Metric("higher", "share", heading="faults found"),
    "outliers/precision": Metric("higher", "share", heading="true alarms"),
    "outliers/false_alarm_rate": Metric("lower", "share", heading="false alarms"),
    "outliers/delay": Metric("lower", "rows", heading="delay"),
}


def faulty_rows(data: Dataset, column: str) -> Array:
    """Mark the faulty rows. Any value means a fault, except 0, a blank or a word for normal."""
    columns = {data.label_name: data.labels} if data.labels is not None else {}
    columns |= data.annotations
    (index,) = match_names([column], list(columns))
    if index is None:
        raise UserError(f"outliers.truth={column}: {data.name} has no such column.")
    values, codes = np.unique(list(columns.values())[index], return_inverse=True)
    faulty = np.array([value.strip().lower() not in NORMAL for value in values])
    if faulty.all():
        raise UserError(
            f"outliers.truth={column} marks every row as faulty ({listing(values, 4)}). "
            "Mark the normal rows with 0, false, normal or a blank."
        )
    return faulty[codes]


def score_alarms(faulty: Array, alarms: Array, excess: Array, in_order: bool) -> Evaluation:
    """Score the alarms. Each array has a value for each row.

    `excess` is NaN for a row whose distances were not kept, and the AUC leaves such rows out.
    """
    scores = {}
    if not faulty.all():
        scores["false_alarm_rate"] = alarms[~faulty].mean()
    if faulty.any():
        scores["recall"] = alarms[faulty].mean()
        scores["precision"] = faulty[alarms].mean() if alarms.any() else 0.0
        if in_order:
            scores["delay"] = _delay(faulty, alarms)
    known = ~np.isnan(excess)
    if faulty[known].any() and not faulty[known].all():
        scores["auc"] = _auc(excess[known & faulty], excess[known & ~faulty])
    metrics = {f"outliers/{name}": float(value) for name, value in scores.items()}
    declared = {name: metric for name, metric in DECLARED.items() if name in metrics}
    return Evaluation(metrics, findings=[_describe_scores(scores, faulty)], declared=declared)


def _auc(faulty: Array, normal: Array) -> float:
    """Return the chance that a faulty row lies further out than a normal one."""
    normal = np.sort(normal)
    below = np.searchsorted(normal, faulty, "left") + np.searchsorted(normal, faulty, "right")
    return float(below.mean() / 2 / len(normal))


def _delay(faulty: Array, alarms: Array) -> float:
    """Count a fault's rows before its first alarm, on average. A missed fault counts in full."""
    edges = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2)
    return float(np.mean([np.append(alarms[start:stop], True).argmax() for start, stop in edges]))


def _describe_scores(scores: dict[str, float], faulty: Array) -> str:
    shares = []
    if "recall" in scores:
        template = "{share:.1%} of the {count:,} faulty row{count:plural}"
        count = int(faulty.sum())
        shares.append(Message("faults.recall", template, share=scores["recall"], count=count))
    if "false_alarm_rate" in scores:
        template = "{share:.1%} of the {count:,} normal row{count:plural}"
        share = scores["false_alarm_rate"]
        count = int(np.sum(~faulty))
        shares.append(Message("faults.false_alarms", template, share=share, count=count))
    flagged = join_messages(shares, Message("faults.and", " and "))
    sentences = [Message("faults.flagged", "The limits flag {rows}.", rows=flagged)]
    if "auc" in scores:
        template = "The area under the ROC curve is {auc:.1%}."
        sentences.append(Message("faults.auc", template, auc=scores["auc"]))
    if "delay" in scores:
        template = "The first alarm comes {delay:.3g} rows into a fault."
        sentences.append(Message("faults.delay", template, delay=scores["delay"]))
    return join_messages(sentences)
