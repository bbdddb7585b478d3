"""The only importer of MLflow, which it imports and calls inside `defaults.our_defaults()`."""
