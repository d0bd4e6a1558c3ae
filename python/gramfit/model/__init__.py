"""Everything that follows from the sums: estimates, inference and predictions."""
