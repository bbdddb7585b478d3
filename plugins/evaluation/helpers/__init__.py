"""What the evaluators are made of. Nothing here is a plugin."""
