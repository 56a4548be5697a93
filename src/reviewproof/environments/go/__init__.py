"""Go environments."""
