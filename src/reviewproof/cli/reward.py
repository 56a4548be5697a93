from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import show
from reviewproof.cli.options import Bench, Format, Selection
from reviewproof.scoring.reward.commands import export_reward_samples, train_reward_model
from reviewproof.scoring.reward.training import Training, describe_auc
from reviewproof.util.files import validate


def export(
    bench: Bench,
    /,
    *,
    output: Annotated[Path, Parameter(help="The JSONL file to write.")],
    format: Format = "table",
    options: Selection | None = None,
) -> None:
    done = export_reward_samples(bench, output, (options or Selection()).load())
    summary = (
        f"Wrote {done.positive} positive and {done.negative} negative comments on {done.samples} "
        f"cases, and left out {done.unlabelled} whose outcome is unknown."
    )
    show(done, format, summary)


def train(
    samples: Annotated[Path, Parameter(help="A JSONL file, as `reward export` writes.")],
    /,
    *,
    into: Annotated[Path, Parameter(help="A new folder for the model.")],
    model: Annotated[str | None, Parameter(help="The hub name or folder to start from.")] = None,
    lora_rank: Annotated[int | None, Parameter(help="Train LoRA adapters of this rank.")] = None,
    epochs: Annotated[int | None, Parameter(help="Passes over the samples.")] = None,
    batch_size: Annotated[int | None, Parameter(help="Comments in each step.")] = None,
    learning_rate: Annotated[float | None, Parameter(help="The peak learning rate.")] = None,
    max_tokens: Annotated[int | None, Parameter(help="For a comment with its context.")] = None,
    holdout: Annotated[float | None, Parameter(help="The share kept back to measure on.")] = None,
    seed: Annotated[int | None, Parameter(help="Sets the split and the training.")] = None,
    format: Format = "table",
) -> None:
    given = {k: v for k, v in locals().items() if k in Training.model_fields and v is not None}
    done = train_reward_model(samples, into, validate(Training, given, "options"))
    lines = [
        f"Trained on {done.trained_on} comments.",
        f"AUC on {done.held_out} comments held out by {done.split_by}, where 0.5 is chance:",
        f"  this model  {describe_auc(done.auc, done.interval)}",
        f"  TF-IDF      {describe_auc(done.tfidf_auc, done.tfidf_interval)}",
        *([] if done.unusable else [f"Score with `--scorer reward:{into}`."]),
    ]
    show(done, format, "\n".join(lines))
