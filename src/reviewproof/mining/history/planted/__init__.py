"""Slip one fault into a real change, and keep it if only the hidden tests catch it."""
