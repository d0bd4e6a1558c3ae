"""Finding and opening the files that a user names, and writing files without losing any."""
