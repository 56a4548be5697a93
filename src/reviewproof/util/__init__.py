"""Errors, files, diffs and text."""
