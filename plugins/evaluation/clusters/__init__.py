"""Cluster the rows by their scores."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Clusters

    return [Clusters]


@hookimpl
def pcalab_heads() -> list[type]:
    from .nearest_cluster import NearestCluster

    return [NearestCluster]
