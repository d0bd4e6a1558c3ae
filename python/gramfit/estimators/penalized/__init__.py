"""Penalised fits from the stored sums: the penalties, their choice, and the path."""
