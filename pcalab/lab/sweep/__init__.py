"""Many runs: check every job, and run them here or through a launcher."""
