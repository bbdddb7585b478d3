"""Engines: where the work on streamed blocks runs."""
