"""From sums to coefficients."""
