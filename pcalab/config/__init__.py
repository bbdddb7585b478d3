"""From what the user asked to checked settings. The only importer of Hydra."""
