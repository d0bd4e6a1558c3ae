"""What follows from the sums alone: estimates, statistics, tests and the summary."""
