"""Columns in memory: a `Frame` of `Series`, whichever library they come from."""
