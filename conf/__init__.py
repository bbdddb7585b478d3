"""The default configuration."""
