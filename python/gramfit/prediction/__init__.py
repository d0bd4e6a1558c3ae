"""New rows through a solved model: predictions, residuals and scores."""
