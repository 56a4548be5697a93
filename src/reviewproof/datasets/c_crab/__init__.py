"""c-CRAB's release (arXiv:2603.23448): its oracles, and four tools' fixes and verdicts."""

from reviewproof.datasets.c_crab.convert import ImportedCase, convert
from reviewproof.datasets.c_crab.release import Release, read_release

__all__ = ["ImportedCase", "Release", "convert", "read_release"]
