"""Readers for the `file` source, one format a module."""
