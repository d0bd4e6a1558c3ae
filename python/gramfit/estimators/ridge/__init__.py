"""Ridge regression from the stored sums: the penalty, its choice, and the path."""
