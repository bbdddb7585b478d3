"""The evaluators, with one package for each."""
