"""Work out a run's design from the user's keys, the table's columns and the values."""
