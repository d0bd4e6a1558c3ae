"""Knowing a file's rows again, so that they are never added twice."""
