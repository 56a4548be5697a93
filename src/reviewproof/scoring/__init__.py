"""Scores that need no execution."""
