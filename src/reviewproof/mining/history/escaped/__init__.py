"""Trace a later fix to the change that brought the bug in."""
