"""The options that the sources share. Nothing here is a plugin."""
