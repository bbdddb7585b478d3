"""The record of a run, and the comparison of many."""
