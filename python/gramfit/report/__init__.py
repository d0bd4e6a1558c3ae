"""What a person reads or looks at: summaries, notes and plots."""
