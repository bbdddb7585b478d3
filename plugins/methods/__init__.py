"""Relatives of PCA, each fitted beside it."""
