"""Find the smallest index that reaches `retrieval.target`, and score it on the test rows."""

from pcalab.api import Evaluation, Message, Metric

from .indexes import Index, Indexes

SIZE = Metric("lower", "bytes", column=False)
RECALL = Metric("higher", "share", column=False)


def size_for(target: float, chooser: Indexes, test: Indexes | None, chosen_on: str) -> Evaluation:
    """Size the index without rescoring and with rescoring.

    Args:
        target: The recall that the index must reach.
        chooser: The indexes under the queries that make the choice.
        test: The indexes under the test queries, which only score the choice.
        chosen_on: A phrase that names the queries of `chooser`.
    """
    metrics: dict[str, float] = {}
    findings = []
    goal = Message("retrieval.goal", "{percent:g}% recall", percent=100 * target)
    for rescored in (False, True):
        name = "retrieval/target_rescored" if rescored else "retrieval/target"
        index = chooser.smallest(target, rescored)
        recall = (test or chooser).recall(index, rescored)
        metrics[f"{name}_bytes"] = index.bytes
        metrics[f"{name}_recall"] = recall
        facts = {
            "how": _describe_rescoring(chooser, rescored),
            "goal": goal,
            "queries": chosen_on,
            "size": _describe_size(index, chooser),
            "recall": recall,
        }
        if test is None:
            template = (
                "{how}, the smallest index with {goal} for {queries} takes {size}: {recall:.1%}."
            )
            findings.append(Message("retrieval.smallest", template, **facts))
        elif test.reaches(index, target, rescored):
            template = (
                "{how}, the index chosen on {queries}, of {size}, finds {recall:.1%}, and so "
                "reaches the target of {goal}."
            )
            findings.append(Message("retrieval.reaches", template, **facts))
        else:
            needed = test.smallest(target, rescored)
            metrics[f"{name}_hindsight_bytes"] = needed.bytes
            template = (
                "{how}, the index chosen on {queries}, of {size}, finds {recall:.1%}, and so "
                "misses the target of {goal}. In hindsight, {needed} would reach it. To choose on "
                "queries like these, give some as data.validation."
            )
            facts["needed"] = _describe_size(needed, test)
            findings.append(Message("retrieval.misses", template, **facts))
    declared = {name: SIZE if name.endswith("bytes") else RECALL for name in metrics}
    return Evaluation(metrics, findings=findings, declared=declared)


def _describe_rescoring(indexes: Indexes, rescored: bool) -> Message:
    if not rescored:
        return Message("retrieval.not_rescored", "Without rescoring")
    template = "With {count} candidates rescored by the full vectors"
    return Message("retrieval.rescored", template, count=indexes.search.candidates)


def _describe_size(index: Index, indexes: Indexes) -> Message:
    template = "{size:,} byte{size:plural} a row ({index})"
    return Message(
        "retrieval.size", template, size=index.bytes, index=index.describe(indexes.width)
    )
