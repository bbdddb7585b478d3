"""The fewest bytes that reach `retrieval.target`, and what that choice gets on the test rows."""

from pcalab.api import Evaluation, Metric, plural

from .indexes import Index, Indexes

SIZE = Metric("lower", "bytes", column=False)
RECALL = Metric("higher", "share", column=False)


def size_for(target: float, chooser: Indexes, test: Indexes | None, chosen_on: str) -> Evaluation:
    """Without rescoring and with it. `chooser` makes the choice, and `test` only scores it."""
    metrics: dict[str, float] = {}
    findings = []
    goal = f"{100 * target:g}% recall"
    for rescored in (False, True):
        name = "retrieval/target_rescored" if rescored else "retrieval/target"
        how = "Without rescoring"
        if rescored:
            how = f"With {chooser.search.candidates} candidates rescored by the full vectors"
        index = chooser.smallest(target, rescored)
        recall = (test or chooser).recall(index, rescored)
        metrics[f"{name}_bytes"] = index.bytes
        metrics[f"{name}_recall"] = recall
        choice = _described(index, chooser)
        if test is None:
            text = f"the smallest index with {goal} for {chosen_on} takes {choice}: {recall:.1%}."
        else:
            text = f"the index chosen on {chosen_on}, of {choice}, finds {recall:.1%}, and so "
            if test.reaches(index, target, rescored):
                text += f"reaches the target of {goal}."
            else:
                needed = test.smallest(target, rescored)
                metrics[f"{name}_hindsight_bytes"] = needed.bytes
                text += (
                    f"misses the target of {goal}. In hindsight, {_described(needed, test)} would "
                    "reach it. To choose on queries like these, give some as data.validation."
                )
        findings.append(f"{how}, {text}")
    declared = {name: SIZE if name.endswith("bytes") else RECALL for name in metrics}
    return Evaluation(metrics, findings=findings, declared=declared)


def _described(index: Index, indexes: Indexes) -> str:
    return f"{plural(index.bytes, 'byte')} a row ({index.describe(indexes.width)})"
