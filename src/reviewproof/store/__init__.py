"""The benchmark folder. docs/benchmark-format.md describes the layout."""

from reviewproof.store.benchmark import Benchmark
from reviewproof.store.results import Stored, TrialLinks

__all__ = ["Benchmark", "Stored", "TrialLinks"]
