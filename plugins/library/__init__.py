"""Code that plugins of several kinds share."""
