"""The public calls and classes. They check options, and hand the work to the other packages."""
