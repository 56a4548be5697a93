"""The audit's checks, one file for each flag."""
