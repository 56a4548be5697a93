"""Train a network to rank positive comments above negative ones."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from reviewproof.records import Record
from reviewproof.scoring.reward.network import Network, Pair, libraries
from reviewproof.util.errors import InputError, SetupError

MEASURES = "training.json"  # a RewardModel, beside the weights
_CENTRING = 0.01


class Training(Record):
    """The learning rate defaults to 2e-4 with LoRA and 5e-5 without."""

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = Field(default=2, ge=1, le=1000)
    batch_size: int = Field(default=16, ge=2, le=4096)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int = Field(default=256, ge=8)
    lora_rank: int | None = Field(default=None, ge=1, le=1024)
    holdout: float = Field(default=0.25, ge=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**32)

    def steps(self, comments: int) -> int:
        return self.epochs * math.ceil(comments / self.batch_size)


class RewardModel(Record):
    """Each AUC is measured on held-out comments only, with an interval clustered by `split_by`."""

    training: Training
    trained_on: int
    held_out: int
    split_by: Literal["repo", "case"]
    auc: float | None
    interval: tuple[float, float] | None
    tfidf_auc: float | None = None
    tfidf_interval: tuple[float, float] | None = None

    @property
    def unusable(self) -> str | None:
        """Why the model is unusable, if its held-out comments don't show that it beats chance."""
        if not self.held_out or (self.interval and self.interval[0] > 0.5):
            return None
        measure = describe_auc(self.auc, self.interval)
        return f"unusable: it is not shown to beat chance, with a held-out AUC of {measure}"


def describe_auc(auc: float | None, interval: tuple[float, float] | None) -> str:
    if auc is None:
        return "none (it needs positive and negative comments that are held out)"
    span = "{:.3f} to {:.3f}".format(*interval) if interval else "too little data"
    return f"{auc:.3f} (95% interval: {span})"


def train(
    examples: Sequence[tuple[Pair, bool]], settings: Training, advance: Callable[[], None]
) -> Network:
    positive = [pair for pair, label in examples if label]
    negative = [pair for pair, label in examples if not label]
    if not positive or not negative:
        raise InputError(
            f"training needs positive and negative comments, and has {len(positive)} and "
            f"{len(negative)} beside those held out"
        )
    torch, _ = libraries()
    torch.manual_seed(settings.seed)
    lora = settings.lora_rank is not None
    network = Network(settings.model, settings.max_tokens, fresh=True, frozen=lora)
    if lora:
        network.model = _with_lora(network.model, settings)
    weights = [weight for weight in network.model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=settings.learning_rate or (2e-4 if lora else 5e-5))
    steps = settings.steps(len(examples))
    schedule = torch.optim.lr_scheduler.LambdaLR(  # up for a tenth of the steps, then down
        optimiser, lambda step: min((step + 1) / (steps / 10), (steps - step) / (steps * 0.9), 1)
    )
    network.model.train()
    for better, worse in _batches(positive, negative, settings):
        rewards = network.rewards(better + worse)
        loss = pairwise_loss(rewards[: len(better)], rewards[len(better) :])
        if not torch.isfinite(loss):
            raise InputError("training diverged; lower `--learning-rate`")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        advance()
    if lora:
        network.model = network.model.merge_and_unload()
    network.model.eval()
    return network


def pairwise_loss(better: Any, worse: Any) -> Any:
    """Bradley-Terry over every pair. It leaves the level free, so a small term centres it on 0."""
    torch, _ = libraries()
    ranking = torch.nn.functional.softplus(worse[None, :] - better[:, None]).mean()
    return ranking + _CENTRING * (better.mean() + worse.mean()) ** 2


def _batches(
    positive: list[Pair], negative: list[Pair], settings: Training
) -> Iterator[tuple[list[Pair], list[Pair]]]:
    """Every batch holds both kinds. Pairs cross cases, because scores are averaged over cases."""
    generator = random.Random(settings.seed)
    count = settings.steps(len(positive) + len(negative)) // settings.epochs
    for _ in range(settings.epochs):
        better, worse = (generator.sample(pairs, len(pairs)) for pairs in (positive, negative))
        for index in range(count):
            yield better[index % len(better) :: count], worse[index % len(worse) :: count]


def _with_lora(model: Any, settings: Training) -> Any:
    try:
        import peft
    except ImportError as error:
        raise SetupError("LoRA needs the extra `reward`: install reviewproof[reward]") from error
    if model.supports_gradient_checkpointing:
        model.activation_checkpointing_enable()
    rank = settings.lora_rank or 1
    config = peft.LoraConfig(
        task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
    )
    return peft.get_peft_model(model, config)
