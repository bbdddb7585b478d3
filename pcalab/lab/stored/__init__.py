"""Finished runs: the result that users hold, reading one back, and repeating it."""
