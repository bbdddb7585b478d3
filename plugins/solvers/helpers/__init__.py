"""What the solvers share. Nothing here is a plugin."""
