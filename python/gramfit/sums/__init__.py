"""From what the user passes to the sums of its rows."""
