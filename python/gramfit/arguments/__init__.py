"""From what the user passes to a specification and its rows."""
