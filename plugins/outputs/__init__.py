"""The features that turn a finished run into files, with one package for each."""
