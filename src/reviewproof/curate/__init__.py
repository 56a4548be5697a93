"""A local page on which a person accepts, rejects, edits and writes oracles."""
