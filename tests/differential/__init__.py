"""Random tables and formulas, fitted by gramfit and by exact arithmetic. See development.md."""
