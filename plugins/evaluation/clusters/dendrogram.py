"""The top of Ward's tree as a figure, with a colour for each cluster."""

from collections import Counter
from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, Plot, Series

from .ward import Tree

MOST_TIPS = 32  # whose names have room
LONGEST_NAME = 18


def dendrogram(tree: Tree, clusters: Array, data: Dataset) -> Plot:
    """`clusters` has a number for each leaf."""
    from scipy.cluster.hierarchy import to_tree

    count = int(clusters.max())
    nodes = 2 * len(clusters) - 1
    first_drawn = nodes - (min(len(clusters), max(MOST_TIPS, count)) - 1)
    first_above_cut = nodes - (count - 1)
    tips: list[list[int]] = []  # the leaves under each, from left to right
    # Corners by cluster, where 0 stands for the part above the cut
    paths: dict[int, list[tuple[int, float]]] = {x: [] for x in [*range(1, count + 1), 0]}
    heights = np.append(0, tree.merges[:, 2])
    cut_height = (heights[-count] + heights[1 - count]) / 2

    def draw(node: Any) -> tuple[int, float]:
        """Returns the tip over which the node's stem stands, and the height where that starts."""
        if node.id < first_drawn:
            tips.append(node.pre_order())
            return len(tips) - 1, 0.0
        children = sorted([node.left, node.right], key=lambda x: clusters[x.pre_order()].min())
        is_above_cut = node.id >= first_above_cut
        stems = []
        for child in children:
            place, foot = draw(child)
            if is_above_cut and child.id < first_above_cut:
                own = paths[clusters[tips[place][0]]]
                own += [(place, foot), (place, cut_height), (place, np.nan)]
                foot = cut_height
            stems.append((place, foot))
        (left, _), (right, _) = stems
        fork = [stems[0], (left, node.dist), (right, node.dist), stems[1], (right, np.nan)]
        paths[0 if is_above_cut else clusters[tips[left][0]]] += fork
        return (left + right) // 2, node.dist

    draw(to_tree(tree.merges))
    names = _names(tree, tips, data)
    # An axis of names takes their order from the first series, so that starts with every tip.
    paths[1] = [*((place, np.nan) for place in range(len(tips))), *paths[1]]
    series = []
    for number, path in paths.items():
        name = f"Cluster {number}" if number else "Between clusters"
        series.append(Series(name, [names[x] for x, _ in path], [y for _, y in path], "branches"))
    caption = "The higher two branches join, the more they differ."
    if len(tips) < len(data):
        caption += " Only the top is drawn: a tip such as A +3 holds the row A and 3 more."
    return Plot("Dendrogram", "Rows", "Height", series, caption, from_zero=True)


def _names(tree: Tree, tips: list[list[int]], data: Dataset) -> list[str]:
    """All different, as equal names would share a place on the axis."""
    first_rows = np.unique(tree.leaf_of_row, return_index=True)[1]
    rows = data.row_names(np.array([first_rows[leaves].min() for leaves in tips]))
    names = []
    seen: Counter[str] = Counter()
    for row, leaves in zip(rows, tips, strict=True):
        name = row if len(row) <= LONGEST_NAME else f"{row[: LONGEST_NAME - 1]}…"
        if more := tree.sizes[leaves].sum() - 1:
            name += f" +{more:,}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
