"""The split of the expected loss into bias², variance and noise."""
