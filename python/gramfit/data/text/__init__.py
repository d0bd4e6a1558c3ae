"""Delimited text. The core works out its format and reads it; this package gets it the bytes."""
