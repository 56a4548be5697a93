"""Review instructions drafted from a reviewer's misses."""
