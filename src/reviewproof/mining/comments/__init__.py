"""Cases from merged PRs and their human comments."""
