"""What the steps share. Nothing here is a plugin."""
