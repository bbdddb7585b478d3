"""The only importer of Hydra: overrides, composition and launchers."""
