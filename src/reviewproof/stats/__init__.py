"""Intervals, tests and AUC. Nothing here knows of reviews."""
