"""Launching outside programs, such as coding agents, in the sandbox."""
