"""A repository in which cases are put before hosted bots, as pull requests."""
