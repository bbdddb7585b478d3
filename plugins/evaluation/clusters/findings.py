"""The sentences that say how clear the clusters are, and what sets each cluster apart."""

from collections.abc import Mapping

import numpy as np

from pcalab.api import Array, Message, join_messages, listing

from .separation import DRAWS, FEWEST_MEMBERS, LEVEL, Separation
from .ward import MOST_ROWS, Tree

CLEAR_GAIN = 0.25  # clear clusters get this share of the way from the chance silhouette to 1
CLEAR_LEAD = 0.03  # a count stands out if its silhouette leads the next best by this much
MOST_FEATURES = 4  # that a sentence names as high, and as low


def verdict(separation: Separation, sizes: Array) -> str:
    """Say whether clusters of these sizes are clear, weak or no better than chance."""
    best = separation.best
    count = separation.counts[best]
    p = separation.p[best]
    chance = separation.by_chance[best]
    is_only_count = len(separation.counts) == 1
    evidence = Message(
        "clusters.evidence",
        "silhouette {silhouette:.2f}, where chance gives {chance:.2f}; p {relation} {p:.2f}",
        silhouette=separation.silhouettes[best],
        chance=chance,
        relation="≤" if p <= 1 / (DRAWS + 1) else "=",
        p=p,
    )
    if p > LEVEL:
        return _no_clusters(count, evidence, is_only_count)
    outlying = sizes[sizes < FEWEST_MEMBERS]
    count -= len(outlying)
    if separation.tested_silhouettes[best] - chance >= CLEAR_GAIN * (1 - chance):
        template = "The rows form {count} clear clusters ({evidence})."
        sentence = Message("clusters.clear", template, count=count, evidence=evidence)
    else:
        template = (
            "The rows form {count} weak clusters ({evidence}). They may overlap, or be parts of "
            "one cloud that is skewed or flat."
        )
        sentence = Message("clusters.weak", template, count=count, evidence=evidence)
    if len(outlying):
        template = (
            "That leaves {rows:,} outlying row{rows:plural}, listed below as further clusters."
        )
        return join_messages(
            [sentence, Message("clusters.outlying", template, rows=outlying.sum())]
        )
    return sentence if is_only_count else join_messages([sentence, _runner_up(separation)])


def describe_cluster(
    table: Mapping[str, Array], number: int, size: int, total: int, typical: Array
) -> Message:
    """Name a cluster's typical rows, and the features that are high or low in its profile."""
    in_cluster = table["cluster"] == number
    features = table["feature"][in_cluster]
    tests = table["v_test"][in_cluster]
    significant = table["p"][in_cluster] < LEVEL
    traits = []
    if high := listing(features[significant & (tests > 0)], MOST_FEATURES):
        traits.append(Message("clusters.high", "high in {features}", features=high))
    if low := listing(features[significant & (tests < 0)][::-1], MOST_FEATURES):
        traits.append(Message("clusters.low", "low in {features}", features=low))
    if not traits:
        # Among four rows, no v can exceed the root of 3.
        too_few = Message("clusters.too_few", "among too few rows to say what sets it apart")
        average = Message("clusters.average", "not clearly high or low in any feature")
        traits.append(too_few if total <= 4 else average)

    names = ", ".join(typical)
    if size > len(typical):
        template = "{size:,} rows, such as {names}"
        rows = Message("clusters.some_rows", template, size=size, names=names)
    else:
        template = "{size:,} row{size:plural}: {names}"
        rows = Message("clusters.all_rows", template, size=size, names=names)
    return Message(
        "clusters.profile",
        "Cluster {number} ({rows}) is {traits}.",
        number=number,
        rows=rows,
        traits=join_messages(traits, Message("clusters.separator", "; ")),
    )


def sample_notes(tree: Tree, separation: Separation) -> list[str]:
    """Say which steps worked on groups or samples of the rows."""
    rows = len(tree.leaf_of_row)
    notes = []
    if not tree.is_of_rows:
        template = "The tree joins {groups:,} k-means groups of the {rows:,} rows."
        notes.append(Message("clusters.k_means", template, groups=len(tree.leaves), rows=rows))
    if rows > MOST_ROWS:
        template = "The silhouette is of a seeded sample of {rows:,} rows."
        notes.append(Message("clusters.silhouette_sample", template, rows=MOST_ROWS))
    if rows > separation.tested_rows:
        template = "The test against chance used a seeded sample of {rows} rows."
        notes.append(Message("clusters.test_sample", template, rows=separation.tested_rows))
    return [join_messages(notes)] if notes else []


def _no_clusters(count: int, evidence: Message, is_only_count: bool) -> str:
    if is_only_count:
        template = "There are no clusters to speak of at a count of {count} ({evidence})."
        sentence = Message("clusters.none_at_count", template, count=count, evidence=evidence)
    else:
        template = "There are no clusters to speak of ({evidence})."
        sentence = Message("clusters.none", template, evidence=evidence)
    template = "The {count} below only divide the rows for convenience."
    return join_messages([sentence, Message("clusters.convenience", template, count=count)])


def _runner_up(separation: Separation) -> Message:
    widths = separation.silhouettes
    second = next(i for i in np.argsort(-widths) if i != separation.best)
    count = separation.counts[second]
    if widths[separation.best] - widths[second] >= CLEAR_LEAD:
        template = (
            "That count stands out: at the next best, {count} clusters have a silhouette of "
            "{silhouette:.2f}."
        )
        return Message("clusters.stands_out", template, count=count, silhouette=widths[second])
    template = (
        "The count is a close call: {count} clusters have a silhouette of {silhouette:.2f} "
        "(clusters.count={count})."
    )
    return Message("clusters.close_call", template, count=count, silhouette=widths[second])
