"""Rough costs and times, as ranges. They come from stored steps, or else from usual sizes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

from reviewproof.contracts import Spec
from reviewproof.llm import Rates, example_spec, rates_of
from reviewproof.records import Profile, Record, StepResult
from reviewproof.util.errors import InputError

Range = tuple[float, float]


class Estimate(Record):
    """The lowest and highest likely amounts. `dollars` is None where no price is known."""

    dollars: Range | None
    hours: Range

    def times(self, count: float, at_once: int = 1) -> "Estimate":
        dollars = self.dollars and _scaled(self.dollars, count) if count else (0, 0)
        return Estimate(dollars=dollars, hours=_scaled(self.hours, count / at_once))

    def __add__(self, other: "Estimate") -> "Estimate":
        dollars = self.dollars and other.dollars and _sum(self.dollars, other.dollars)
        return Estimate(dollars=dollars, hours=_sum(self.hours, other.hours))


NOTHING = Estimate(dollars=(0, 0), hours=(0, 0))


class _Size(NamedTuple):
    """What one step usually takes. These are assumptions, not measurements."""

    seconds: Range
    read: Range = (0, 0)  # tokens
    written: Range = (0, 0)
    cached: float = 0  # the share of what is read


_CALL = _Size((5, 90), (3e3, 40e3), (300, 6e3))
_AGENT = _Size((60, 600), (100e3, 1500e3), (2e3, 25e3), 0.8)
_SIZES = {
    "llm": _CALL,
    "pr-agent": _CALL,
    "agent": _Size((20, 240), (20e3, 400e3), (500, 8e3), 0.7),
    "claude-code": _AGENT,
    "codex": _AGENT,
    "build": _Size((40, 400), (30e3, 400e3), (2e3, 20e3), 0.4),  # one comment, to its oracle
    "mine": _Size((5, 60)),  # one oracle from history
    "test": _Size((0.5, 10)),
}
_FREE, _SERVICE = _Size((0.1, 5)), _Size((30, 900))
AGENT_PROVIDERS = {"claude-code": "anthropic", "codex": "openai", "pr-agent": "openai"}
_AROUND_A_MEAN = (0.7, 1.5)


def usual(kind: str, rates: Rates | None = None, *, paid: bool = False) -> Estimate:
    """One step of a kind that has not been run here."""
    size = _SIZES.get(kind, _SERVICE if paid else _FREE)
    dollars: Range | None = None if paid else (0, 0)
    if paid and rates and size.read[1]:
        reading = rates.input * (1 - size.cached) + rates.cached * size.cached
        dollars = _sum(_scaled(size.read, reading / 1e6), _scaled(size.written, rates.output / 1e6))
    return Estimate(dollars=dollars, hours=_scaled(size.seconds, 1 / 3600))


def one_step(
    profile: Profile, rates: Rates | None, past: Sequence[StepResult], priced: Sequence[float] = ()
) -> Estimate:
    """One step of a tool: as its `past` ones were, else as its real prompts are `priced`."""
    guess = usual(profile.kind, rates, paid=profile.paid)
    spent = [s.usage.dollars for s in past if s.usage and s.usage.dollars is not None]
    took = [step.seconds / 3600 for step in past if step.seconds]
    dollars = spent or priced
    return Estimate(
        dollars=_scaled(_AROUND_A_MEAN, fmean(dollars)) if dollars else guess.dollars,
        hours=_scaled(_AROUND_A_MEAN, fmean(took)) if took else guess.hours,
    )


def rates_for(spec: Spec, models: Mapping[str, Mapping[str, object]]) -> Rates | None:
    """The prices of a tool's model. An agent that names none is taken to use a current one."""
    model = spec.argument or spec.options.get("model")
    if provider := AGENT_PROVIDERS.get(spec.kind):
        model = model or example_spec(provider)
        model = model if ":" in str(model) else f"{provider}:{model}"
    with suppress(InputError):
        if spec.kind in _SIZES and isinstance(model, str | Mapping):
            return rates_of(model, models)
    return None


def _scaled(ends: Range, factor: float) -> Range:
    return ends[0] * factor, ends[1] * factor


def _sum(first: Range, second: Range) -> Range:
    return first[0] + second[0], first[1] + second[1]
