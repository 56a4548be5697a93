"""Environments in which oracles run."""

from reviewproof.environments.base import BuildFailure, BuildRequest, Environment, SuiteResult
from reviewproof.environments.languages import candidates

__all__ = ["BuildFailure", "BuildRequest", "Environment", "SuiteResult", "candidates"]
