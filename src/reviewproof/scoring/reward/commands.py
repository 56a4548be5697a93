"""Export a benchmark's threads as training samples, and train a reward model on samples."""

import logging
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.parallel import progress
from reviewproof.records import Record
from reviewproof.scoring.reward.baseline import tfidf_ratings
from reviewproof.scoring.reward.samples import read_samples, sample_of, split, split_unit
from reviewproof.scoring.reward.training import MEASURES, RewardModel, Training, train
from reviewproof.stats.agreement import auc
from reviewproof.util.errors import InputError
from reviewproof.util.files import staged_folder, write_atomic

log = logging.getLogger(__name__)


class RewardSamples(Record):
    samples: int
    positive: int
    negative: int
    unlabelled: int


def export_reward_samples(
    benchmark: Path | str, output: Path | str, config: Config | None = None
) -> RewardSamples:
    """Write one JSON line for each case that has a thread with a known outcome.

    Args:
        benchmark: The folder of a mined benchmark.
        output: The JSONL file to write.
        config: `case` selects the cases.

    Example:
        export_reward_samples("bench", "samples.jsonl").positive
    """
    context = Context(benchmark, config)
    lines, positive, negative, comments = [], 0, 0, 0
    for case in map(context.bench.case, context.case_ids()):
        comments += len(case.comments)
        if sample := sample_of(case):
            lines.append(sample.model_dump_json(exclude_none=True) + "\n")
            positive += len(sample.positive)
            negative += len(sample.negative)
    if not lines:
        raise InputError(
            f"no comment in {benchmark} says whether it was resolved and addressed; "
            "`reviewproof mine` records both"
        )
    write_atomic(Path(output), "".join(lines))
    unlabelled = comments - positive - negative
    return RewardSamples(
        samples=len(lines), positive=positive, negative=negative, unlabelled=unlabelled
    )


def train_reward_model(
    samples: Path | str, into: Path | str, training: Training | None = None
) -> RewardModel:
    """Train a reward model, and measure it beside TF-IDF on the samples that are held out.

    Args:
        samples: A JSONL file, as `export_reward_samples` writes.
        into: A new or empty folder for the model.
        training: The model to start from, the share to hold out and other settings.

    Example:
        train_reward_model("samples.jsonl", "my-model", Training(epochs=3)).unusable
    """
    training, into = training or Training(), Path(into)
    if into.exists() and (not into.is_dir() or any(into.iterdir())):
        raise InputError(f"{into} already exists; choose a new or empty folder")
    everything = read_samples(Path(samples))
    unit = split_unit(everything)
    seen, unseen = split(everything, training.holdout, training.seed)
    examples = [example for sample in seen for example in sample.labelled()]
    held = [(*example, getattr(sample, unit)) for sample in unseen for example in sample.labelled()]
    labels, clusters = [row[1] for row in held], [row[2] for row in held]
    by_words = tfidf_ratings(
        [text for (text, _), _ in examples],
        [label for _, label in examples],
        [text for (text, _), _, _ in held],
    )
    tfidf_area, tfidf_interval = auc(by_words, labels, clusters)
    with staged_folder(into) as folder:
        with progress("training", training.steps(len(examples))) as advance:
            network = train(examples, training, advance)
        ratings = network.rate([pair for pair, _, _ in held])
        area, interval = auc(ratings, labels, clusters)
        result = RewardModel(
            training=training,
            trained_on=len(examples),
            held_out=len(held),
            split_by=unit,
            auc=area,
            interval=interval,
            tfidf_auc=tfidf_area,
            tfidf_interval=tfidf_interval,
        )
        network.save(folder)
        write_atomic(folder / MEASURES, result.model_dump_json(indent=1) + "\n")
    if result.unusable:
        advice = "try more samples, or hold out more of them"
        log.warning("the model is %s. It will give no scores; %s", result.unusable, advice)
    return result
