"""Review bots: their profiles, and what their messages mean."""
