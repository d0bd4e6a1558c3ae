"""From sums to estimates, and their statistics, tests and summary."""
