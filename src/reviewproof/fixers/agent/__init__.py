"""The `agent` fixer: a small tool loop."""
