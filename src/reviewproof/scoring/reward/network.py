"""A hub model with one output, which rates a comment beside its context."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reviewproof.util.errors import InputError, SetupError

Pair = tuple[str, str]  # a comment, and its issue and code
_BATCH = 16


class Network:
    """`fresh` allows a model with no trained output yet. `frozen` weights are halved on a GPU."""

    def __init__(
        self, name: str, max_tokens: int | None = None, *, fresh: bool = False, frozen: bool = True
    ) -> None:
        self.torch, transformers = libraries()
        cuda = self.torch.cuda.is_available()
        self.device = "cuda" if cuda else "cpu"
        half = cuda and frozen and self.torch.cuda.is_bf16_supported()
        dtype = self.torch.bfloat16 if half else self.torch.float32
        options = {"dtype": dtype, "use_safetensors": True, "trust_remote_code": False}
        if fresh:
            options |= {"num_labels": 1, "ignore_mismatched_sizes": True}
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            self.model, loaded = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, output_loading_info=True, **options
            )
        except Exception as error:  # the hub client, tokenizers and safetensors share no base
            raise SetupError(f"could not load the model {name}: {error}") from error
        config = self.model.config
        if not fresh and (config.num_labels != 1 or loaded["missing_keys"]):
            raise InputError(
                f"{name} is no reward model; train one with `reviewproof reward train`"
            )
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        config.pad_token_id = self.tokenizer.pad_token_id
        limits = (max_tokens, getattr(config, "max_position_embeddings", None))
        # Saved with the tokenizer, so that scoring cuts text where training did.
        self.tokenizer.model_max_length = min(
            self.tokenizer.model_max_length, *filter(None, limits), 2**15
        )
        self.model.to(self.device).eval()

    def rewards(self, pairs: Sequence[Pair]) -> Any:
        """A tensor of one raw reward for each pair."""
        # A decoder's tokenizer joins the two texts with nothing between them.
        batch = self.tokenizer(
            [comment for comment, _ in pairs],
            [f"\n\n{context}" for _, context in pairs],
            truncation=True,
            padding=True,
            return_tensors="pt",
        )
        return self.model(**batch.to(self.device)).logits[:, 0].float()

    def rate(self, pairs: Sequence[Pair]) -> list[float]:
        """From 0 to 1 for each pair."""
        with self.torch.inference_mode():
            batches = (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH))
            return [value for batch in batches for value in self.rewards(batch).sigmoid().tolist()]

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def libraries() -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise SetupError(
            "reward models need the extra `reward`: install reviewproof[reward]"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return torch, transformers
