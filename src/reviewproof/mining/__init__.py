"""Cases from a forge's merged PRs, or from git history."""
