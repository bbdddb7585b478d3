"""Preprocessors and imputers. None subtracts column means: that is `center`."""
