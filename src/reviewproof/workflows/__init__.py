"""Commands that use several features."""
