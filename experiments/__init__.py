"""The sweeps that `pcalab sweep NAME` runs."""
