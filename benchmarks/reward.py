"""Train a reward model on AACR-Bench's labelled comments, beside a TF-IDF baseline.

Usage: python benchmarks/reward.py FOLDER [MODEL]
FOLDER holds AACR-Bench's positive_samples.json and negative_samples.json.
"""

import json
import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from reviewproof.scoring.reward.commands import train_reward_model
from reviewproof.scoring.reward.samples import Sample, split
from reviewproof.scoring.reward.training import Training
from reviewproof.stats.agreement import auc


def read_aacr(folder):
    """The data holds no issue and no patch, so both models see the comment alone."""
    by_url = {}
    for label in ("positive", "negative"):
        for pr in json.loads((folder / f"{label}_samples.json").read_text(encoding="utf-8")):
            notes = by_url.setdefault(pr["githubPrUrl"], {"positive": [], "negative": []})
            notes[label] += [comment["note"] for comment in pr["comments"]]
    return [
        Sample(case=url, repo="/".join(url.split("/")[3:5]), **notes)
        for url, notes in by_url.items()
    ]


def columns(samples):
    rows = [(pair[0], label, s.repo) for s in samples for pair, label in s.labelled()]
    return [np.array(column) for column in zip(*rows, strict=True)]


def show(name, area, interval):
    print(f"{name:<44} AUC {area:.3f} ({interval[0]:.3f} to {interval[1]:.3f})", flush=True)


def main(folder, model=None):
    samples = read_aacr(Path(folder))
    training = Training(max_tokens=128, **({"model": model} if model else {}))
    baseline = make_pipeline(TfidfVectorizer(), LogisticRegression())

    texts, labels, repos = columns(samples)
    folds = cross_val_predict(
        baseline, texts, labels, groups=repos, cv=GroupKFold(5), method="predict_proba"
    )
    show("TF-IDF, five folds by repository", *auc(folds[:, 1], labels, repos))

    seen, unseen = split(samples, training.holdout, training.seed)
    texts, labels, repos = columns(unseen)
    print(f"held out: {len(texts)} comments in {len(set(repos))} repositories")
    ratings = baseline.fit(*columns(seen)[:2]).predict_proba(texts)[:, 1]
    show("TF-IDF, held out", *auc(ratings, labels, repos))

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "samples.jsonl")
        path.write_text("\n".join(s.model_dump_json() for s in samples), encoding="utf-8")
        started = time.process_time()
        result = train_reward_model(path, Path(scratch, "model"), training)
    show(f"{training.model}, held out", result.auc, result.interval)
    print(f"trained on {result.trained_on} comments in {time.process_time() - started:.0f} CPU s")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("reviewproof").setLevel(logging.INFO)
    main(*sys.argv[1:])
