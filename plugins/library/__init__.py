"""Code that several features share. The library imports no feature."""
