"""The model behind an installed tool: its address, its key and what its tokens cost."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.installed import InstalledOptions
from reviewproof.llm.endpoint import NO_KEY, find_endpoint
from reviewproof.llm.messages import Tokens
from reviewproof.llm.options import ModelOptions
from reviewproof.llm.prices import Prices
from reviewproof.records import Usage
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate

_UNNAMED = "default"
_PRICES = ("input_price", "cached_input_price", "output_price")


class ModelToolOptions(InstalledOptions):
    model: str | None = None
    url: str | None = None
    key_env: str | None = None
    input_price: float | None = None
    cached_input_price: float | None = None
    output_price: float | None = None
    effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    retries: int = Field(default=4, ge=0, le=10)


class HostedModel:
    """`name` is None where the choice is left to the tool. Keys follow the rules of `llm`."""

    def __init__(
        self, spec: Spec, options: ModelToolOptions, services: Services, protocols: Sequence[str]
    ) -> None:
        if spec.argument and options.model:
            raise InputError(f"{spec.name}: name the model in `spec` or in `model`, not in both")
        written = spec.argument or options.model or ""
        self.protocol = protocols[0]
        if prefix := re.match(r"(openai|anthropic):", written):
            self.protocol, written = prefix[1], written[prefix.end() :]
        if self.protocol not in protocols:
            raise InputError(f"{spec.name}: {spec.kind} can't use an {self.protocol} model")
        shared = options.model_dump(include={"url", "key_env", *_PRICES})
        shared["spec"] = f"{self.protocol}:{written or _UNNAMED}"
        self._options = validate(ModelOptions, shared, f"the options of {spec.name}")
        self._endpoint = find_endpoint(self._options, dry_run=services.dry_run)
        self._owner = spec.name
        self._budget = services.budget
        self.name = self._endpoint.model if written else None
        self.url = self._endpoint.url
        self.key = self._endpoint.key or NO_KEY  # the tools insist on one
        self.has_own_prices = options.input_price is not None

    def require_price_under_budget(self) -> None:
        """For a tool that reports tokens and no dollars."""
        if self._budget.limit is not None and self.price(Tokens(1, 1)) is None:
            raise InputError(
                f"{self._owner}: the budget can't count a model with no known price; name a "
                "listed model, or set input_price and output_price (0 if it is free)"
            )

    def price(self, tokens: Tokens, model: str | None = None) -> float | None:
        endpoint = replace(self._endpoint, model=model or self._endpoint.model)
        return Prices(self._options, endpoint).dollars(tokens)

    def spend(self, task: Task, tokens: Tokens, dollars: float | None) -> None:
        self._budget.charge(dollars or 0)
        usage = Usage(input_tokens=tokens.input, output_tokens=tokens.output, dollars=dollars)
        task.journal.spend(usage)

    def spend_unknown(self, task: Task) -> None:
        task.journal.spend(Usage())
        if self._budget.limit is not None:
            task.journal.note("the tool reported no usage, so the budget didn't count this step")
