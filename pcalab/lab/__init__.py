"""A run and a sweep: check, compute, write, log. Also the result that users hold."""
