"""A model sorts the text that neither structure nor wording could."""

from importlib.resources import files
from typing import Literal

from pydantic import Field

from reviewproof.contracts import Services
from reviewproof.forge.bots.messages import Reading, finding_in
from reviewproof.llm import Shape, count_tokens, fenced, open_model
from reviewproof.records import Finding, digest
from reviewproof.records.journal import Journal

MODEL = "sorter"  # the name of its table, [models.sorter]


class Sorted(Shape, sent_as="Sorted"):
    kind: Literal["findings", "nothing-found", "no-review"]
    quotes: list[str] = Field(default=[])


class Sorter:
    """A model that sorts a bot's text. It may only quote, so it adds no finding of its own."""

    def __init__(self, services: Services) -> None:
        self._model = open_model(MODEL, services)
        self._system = files(__package__).joinpath("sorting.md").read_text(encoding="utf-8")
        self.version = digest([self._model.settings, self._system])

    def sort(self, unsorted: Finding, journal: Journal) -> Reading:
        """Sort a text. It stays unsorted if it is too long for the model, or is misquoted."""
        text = unsorted.message
        if count_tokens(text) > self._model.room - self._model.overhead(Sorted, self._system):
            return Reading("claim", (unsorted,))
        answer = self._model.ask(fenced(text), Sorted, journal, system=self._system)
        if answer.kind != "findings":
            return Reading("clean" if answer.kind == "nothing-found" else "notice")
        quotes = [quote for quote in answer.quotes if quote.strip()]
        words = " ".join(text.split())
        if not quotes or any(" ".join(quote.split()) not in words for quote in quotes):
            return Reading("claim", (unsorted,))
        return Reading("claim", tuple(finding_in([quote]) for quote in quotes))
