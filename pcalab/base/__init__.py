"""What every layer needs: errors, names, seeds, threads, the memory budget, atomic files."""
