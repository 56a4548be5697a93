"""TF-IDF with logistic regression: what a reward model has to beat."""

from collections.abc import Sequence

from reviewproof.util.errors import SetupError


def tfidf_ratings(
    seen: Sequence[str], labels: Sequence[bool], unseen: Sequence[str]
) -> list[float]:
    """Learn from the comments in `seen`, and rate those in `unseen` from 0 to 1."""
    try:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
    except ImportError as error:
        raise SetupError(
            "training needs the extra `reward`: install reviewproof[reward]"
        ) from error
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    try:
        return list(model.fit(seen, labels).predict_proba(unseen)[:, 1].tolist())
    except ValueError:  # no words, one kind of label, or nothing to rate
        return [0.5] * len(unseen)
