"""Heads: fitted parts that evaluators leave in a model, to add columns for new rows."""
