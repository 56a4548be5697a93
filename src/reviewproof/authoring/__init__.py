"""Oracles written from human comments, and the audit of any oracle."""
