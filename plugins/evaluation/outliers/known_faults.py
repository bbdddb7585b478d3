"""Score the alarms against rows that are known to be faulty."""

import numpy as np

from pcalab.api import Array, Dataset, Evaluation, Metric, UserError, listing, match_names, plural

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
    """Any value marks a fault, apart from 0, a blank and the words for normal."""
    columns = {data.label_name: data.labels} if data.labels is not None else {}
    columns |= data.annotations
    (at,) = match_names([column], list(columns))
    if at is None:
        raise UserError(f"outliers.truth={column}: {data.name} has no such column.")
    values, which = np.unique(list(columns.values())[at], return_inverse=True)
    faulty = np.array([value.strip().lower() not in NORMAL for value in values])
    if faulty.all():
        raise UserError(
            f"outliers.truth={column} marks every row as faulty ({listing(values, 4)}). "
            "Mark the normal rows with 0, false, normal or a blank."
        )
    return faulty[which]


def score_alarms(faulty: Array, alarms: Array, excess: Array, in_order: bool) -> Evaluation:
    """Each has a value for each row. `excess` is NaN for a row whose distances were not kept."""
    found = {}
    if not faulty.all():
        found["false_alarm_rate"] = alarms[~faulty].mean()
    if faulty.any():
        found["recall"] = alarms[faulty].mean()
        found["precision"] = faulty[alarms].mean() if alarms.any() else 0.0
        if in_order:
            found["delay"] = _delay(faulty, alarms)
    known = ~np.isnan(excess)
    if faulty[known].any() and not faulty[known].all():
        found["auc"] = _area(excess[known & faulty], excess[known & ~faulty])
    metrics = {f"outliers/{name}": float(value) for name, value in found.items()}
    declared = {name: metric for name, metric in DECLARED.items() if name in metrics}
    return Evaluation(metrics, findings=[_in_words(found, faulty)], declared=declared)


def _area(faulty: Array, normal: Array) -> float:
    """The chance that a faulty row lies further out than a normal one."""
    normal = np.sort(normal)
    below = np.searchsorted(normal, faulty, "left") + np.searchsorted(normal, faulty, "right")
    return float(below.mean() / 2 / len(normal))


def _delay(faulty: Array, alarms: Array) -> float:
    """The mean count of a fault's rows before its first alarm. A missed fault counts them all."""
    edges = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2)
    return float(np.mean([np.append(alarms[start:stop], True).argmax() for start, stop in edges]))


def _in_words(found: dict[str, float], faulty: Array) -> str:
    parts = []
    if "recall" in found:
        parts.append(f"{found['recall']:.1%} of the {plural(int(faulty.sum()), 'faulty row')}")
    if "false_alarm_rate" in found:
        normal = plural(int(np.sum(~faulty)), "normal row")
        parts.append(f"{found['false_alarm_rate']:.1%} of the {normal}")
    sentence = f"The limits flag {' and '.join(parts)}."
    if "auc" in found:
        sentence += f" The area under the ROC curve is {found['auc']:.1%}."
    if "delay" in found:
        sentence += f" The first alarm comes {found['delay']:.3g} rows into a fault."
    return sentence
