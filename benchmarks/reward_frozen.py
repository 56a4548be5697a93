"""A frozen encoder with a linear head on AACR-Bench's labelled comments, beside TF-IDF.

Usage: python benchmarks/reward_frozen.py FOLDER
FOLDER holds AACR-Bench's positive_samples.json and negative_samples.json.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

from reviewproof.scoring.reward.baseline import tfidf_ratings
from reviewproof.stats.agreement import auc

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def read_aacr(folder):
    """Each comment's text, file, label and repository. The data holds no code."""
    return [
        (c["note"], c["path"], label == "positive", "/".join(pr["githubPrUrl"].split("/")[3:5]))
        for label in ("positive", "negative")
        for pr in json.loads((folder / f"{label}_samples.json").read_text(encoding="utf-8"))
        for c in pr["comments"]
    ]


@torch.inference_mode()
def encode(rows):
    """The mean of the last layer over a comment and its file's path."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    inputs = (
        tokenizer(text, path, truncation=True, max_length=256, return_tensors="pt")
        for text, path, *_ in rows
    )
    return np.array([model(**one).last_hidden_state[0].mean(0).numpy() for one in inputs])


def compare(rows, vectors):
    """Five folds by repository. The head's penalty is chosen inside each fold's training part."""
    texts, _, labels, repos = (np.array(column) for column in zip(*rows, strict=True))
    ratings = {"frozen encoder": np.zeros(len(rows)), "TF-IDF": np.zeros(len(rows))}
    for seen, unseen in GroupKFold(5).split(texts, labels, repos):
        head = GridSearchCV(
            make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
            {"logisticregression__C": [1e-4, 1e-3, 1e-2]},
            scoring="roc_auc",
            cv=GroupKFold(3),
        ).fit(vectors[seen], labels[seen], groups=repos[seen])
        ratings["frozen encoder"][unseen] = head.predict_proba(vectors[unseen])[:, 1]
        ratings["TF-IDF"][unseen] = tfidf_ratings(texts[seen], labels[seen], texts[unseen])
    print(f"{len(rows)} comments of {len(set(repos))} repositories")
    for name, own in ratings.items():
        area, (low, high) = auc(own, labels, repos)
        print(f"{name:<16} AUC {area:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    comments = read_aacr(Path(sys.argv[1]))
    compare(comments, encode(comments))
