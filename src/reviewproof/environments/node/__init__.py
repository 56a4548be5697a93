"""JavaScript and TypeScript environments."""
