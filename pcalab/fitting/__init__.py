"""From rows to a model: preprocess, solve, choose k."""
