"""The features that are only a command, with one package for each."""
