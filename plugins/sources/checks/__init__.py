"""Warnings about what was read. A check changes no number, and names the option that mends it."""
