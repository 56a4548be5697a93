"""Clones, checkouts and patches."""

from reviewproof.git.bundle import make_bundle
from reviewproof.git.capture import capture_patch
from reviewproof.git.checkout import Checkout
from reviewproof.git.clone import Clone
from reviewproof.git.clones import Clones
from reviewproof.git.command import GitError
from reviewproof.git.complete import complete_case

__all__ = [
    "Checkout",
    "Clone",
    "Clones",
    "GitError",
    "capture_patch",
    "complete_case",
    "make_bundle",
]
