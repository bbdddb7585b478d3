"""What evaluators are given, and the plain data that they return."""
