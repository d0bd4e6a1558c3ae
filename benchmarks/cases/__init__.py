"""Each module here has `cases(bench)`, which makes no data until a case is prepared."""
