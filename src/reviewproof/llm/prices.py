"""What a model costs and how much it can read, from the user's options or genai-prices."""

import genai_prices
from genai_prices.types import PriceCalculation

from reviewproof.llm.messages import Tokens
from reviewproof.llm.options import Endpoint, ModelOptions


class Prices:
    """Prices come from the installed table. Nothing is fetched."""

    def __init__(self, options: ModelOptions, endpoint: Endpoint | None) -> None:
        self._options = options
        self._endpoint = endpoint
        listed = self._listed(Tokens(1, 1))
        self.known = options.input_price is not None or listed is not None
        self.window = listed.model.context_window if listed else None

    def dollars(self, tokens: Tokens) -> float | None:
        reading, writing = self._options.input_price, self._options.output_price
        if reading is not None and writing is not None:
            return (tokens.input * reading + tokens.output * writing) / 1e6
        listed = self._listed(tokens)
        return float(listed.total_price) if listed else None

    def _listed(self, tokens: Tokens) -> PriceCalculation | None:
        """The host's own price; behind an unlisted gateway, that of the protocol's vendor."""
        if self._endpoint is None:
            return None
        name = self._options.name or self._endpoint.model
        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            try:
                return genai_prices.calc_price(usage, name, provider_api_url=self._endpoint.url)
            except LookupError:
                return genai_prices.calc_price(usage, name, provider_id=self._options.kind)
        except (LookupError, ValueError):  # unlisted, or counts that contradict each other
            return None
