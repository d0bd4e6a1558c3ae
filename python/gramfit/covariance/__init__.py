"""The covariance of the coefficients."""
