"""Absorbed effects, instruments and dependent errors, with a series of seeds of their own."""
