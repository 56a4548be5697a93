"""Review, fix and grade: `run` and `replay`."""
