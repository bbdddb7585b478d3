"""Find plugins through their hooks, and check their options."""
