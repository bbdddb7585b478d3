"""What the rules share. Nothing here is a plugin."""
