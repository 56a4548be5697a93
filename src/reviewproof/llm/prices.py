"""What a model costs and how much it can read, from the user's options or genai-prices."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reviewproof.llm.endpoint import Endpoint, find_endpoint
from reviewproof.llm.messages import Tokens
from reviewproof.llm.options import ModelOptions, ModelSpec, read_options
from reviewproof.llm.providers import PROVIDERS

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_CACHE_WRITE = 1.25  # times the input price, at Anthropic and OpenAI alike
_GEMINI_WINDOW = 1_048_576
# Models that only their maker runs, so that a gateway passes on the maker's price.
_MAKERS = {"claude": "anthropic", "gemini": "google"}


@dataclass(frozen=True)
class Rates:
    """Dollars per million tokens."""

    input: float
    cached: float
    output: float


def rates_of(
    spec: ModelSpec, models: Mapping[str, Mapping[str, object]] | None = None
) -> Rates | None:
    """Return a model's prices for a short prompt, or None if they are unknown. It needs no key.

    Args:
        spec: A model spec, the name of a `[models]` table, or such a table.
        models: The config's `[models]` tables.

    Example:
        >>> rates_of({"spec": "openai:my-model", "input_price": 2, "output_price": 8})
        Rates(input=2.0, cached=2.0, output=8.0)
    """
    options = read_options(spec, models or {})
    endpoint = None if options.kind == "cmd" else find_endpoint(options, dry_run=True)
    return Prices(options, endpoint).rates


class Prices:
    """Prices come from the installed table. Nothing is fetched."""

    def __init__(self, options: ModelOptions, endpoint: Endpoint | None) -> None:
        self._options = options
        self._endpoint = endpoint
        self._name = options.name or (endpoint.model if endpoint else "")
        self.known = self.dollars(Tokens(1, 1)) is not None

    @property
    def window(self) -> int | None:
        """The window is part of stored keys, so `openai:` and `anthropic:` never guess at it."""
        guess = self._options.kind not in ("openai", "anthropic", "cmd")
        listed = self._listed(Tokens(1, 1), by_maker=guess)
        window = listed.model.context_window if listed else None
        return window or (_GEMINI_WINDOW if guess and "gemini" in self._name else None)

    @property
    def rates(self) -> Rates | None:
        if not self.known:
            return None
        thousands = Tokens(1000, 0), Tokens(1000, 0, cache_read=1000), Tokens(0, 1000)
        return Rates(*(round((self.dollars(each) or 0) * 1000, 9) for each in thousands))

    def dollars(self, tokens: Tokens) -> float | None:
        """At the user's prices; else what the service billed; else at the listed prices."""
        options = self._options
        if (reading := options.input_price) is not None and options.output_price is not None:
            cached = reading if options.cached_input_price is None else options.cached_input_price
            fresh = tokens.input - tokens.cache_read + (_CACHE_WRITE - 1) * tokens.cache_write
            read = fresh * reading + tokens.cache_read * cached
            return (read + tokens.output * options.output_price) / 1e6
        if tokens.billed is not None:
            return tokens.billed
        if options.kind == "ollama" and not self._is_ollama_cloud():
            return 0
        listed = self._listed(tokens)
        return float(listed.total_price) if listed else None

    def _is_ollama_cloud(self) -> bool:
        endpoint = self._endpoint
        return bool(endpoint and (endpoint.key_env or endpoint.model.endswith("cloud")))

    def _listed(self, tokens: Tokens, *, by_maker: bool = True) -> "PriceCalculation | None":
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        for name, where in self._listings(by_maker):
            with suppress(LookupError, ValueError):  # unlisted, or counts that contradict
                listed: PriceCalculation = genai_prices.calc_price(usage, name, **where)
                return listed
        return None

    def _listings(self, by_maker: bool) -> Iterator[tuple[str, dict[str, Any]]]:
        """The host's own price; behind an unlisted gateway, the provider's or the maker's."""
        if self._endpoint is None:
            return
        yield self._name, {"provider_api_url": self._endpoint.url}
        if priced_as := PROVIDERS[self._options.kind].priced_as:
            yield self._name, {"provider_id": priced_as}
        bare = self._name.rpartition("/")[2]
        if by_maker and (maker := _MAKERS.get(bare.partition("-")[0])):
            yield bare, {"provider_id": maker}
