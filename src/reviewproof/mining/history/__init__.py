"""Oracles from git history alone: bugs that escaped review, and bugs that are planted."""
