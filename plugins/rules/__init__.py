"""Rules that choose how many components to keep."""
