"""One run: load and check the data, compute, describe, write and log."""
