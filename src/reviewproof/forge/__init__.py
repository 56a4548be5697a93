"""GitHub, GitLab and the bots that comment there."""
