"""Rows of numbers, in memory or on disk, and the products that solvers take of them."""
