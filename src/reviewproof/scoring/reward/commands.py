"""Export a benchmark's threads as training samples, and train a reward model on samples."""

import logging
from pathlib import Path
from typing import Literal

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.parallel import progress
from reviewproof.records import Record
from reviewproof.scoring.reward.samples import read_samples, sample_of, split, split_unit
from reviewproof.scoring.reward.training import Training, train
from reviewproof.stats.agreement import auc
from reviewproof.util.errors import InputError
from reviewproof.util.files import staged_folder, write_atomic

log = logging.getLogger(__name__)


class RewardSamples(Record):
    samples: int
    positive: int
    negative: int
    unlabelled: int


class RewardModel(Record):
    """`auc` is measured on held-out comments only, with an interval clustered by `split_by`."""

    training: Training
    trained_on: int
    held_out: int
    split_by: Literal["repo", "case"]
    auc: float | None
    interval: tuple[float, float] | None


def export_reward_samples(
    benchmark: Path | str, output: Path | str, config: Config | None = None
) -> RewardSamples:
    """Write one JSON line for each case that has a thread with a known outcome."""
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
    """Train on the samples that are not held out, and save the model in the new folder `into`."""
    training, into = training or Training(), Path(into)
    if into.exists() and (not into.is_dir() or any(into.iterdir())):
        raise InputError(f"{into} already exists; choose a new or empty folder")
    everything = read_samples(Path(samples))
    unit = split_unit(everything)
    seen, unseen = split(everything, training.holdout, training.seed)
    examples = [example for sample in seen for example in sample.labelled()]
    held = [(*example, getattr(sample, unit)) for sample in unseen for example in sample.labelled()]
    with staged_folder(into) as folder:
        with progress("training", training.steps(len(examples))) as advance:
            network = train(examples, training, advance)
        ratings = network.rate([pair for pair, _, _ in held])
        area, interval = auc(ratings, [row[1] for row in held], [row[2] for row in held])
        result = RewardModel(
            training=training,
            trained_on=len(examples),
            held_out=len(held),
            split_by=unit,
            auc=area,
            interval=interval,
        )
        network.save(folder)
        write_atomic(folder / "training.json", result.model_dump_json(indent=1) + "\n")
    if interval is None or interval[0] <= 0.5:
        log.warning("the held-out comments don't show that this model beats chance")
    return result
