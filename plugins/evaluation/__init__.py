"""Evaluators: what a fitted PCA is good for, measured."""
