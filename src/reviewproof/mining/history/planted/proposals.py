"""Ask a model for subtler faults. They go through the same checks as all others."""

from collections.abc import Iterator

from pydantic import Field

from reviewproof.engine.steps import Step, run_step
from reviewproof.llm import Shape, fenced, first_tokens, render_prompt
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.miner import Miner
from reviewproof.mining.history.planted.faults import Fault
from reviewproof.records import StepResult, case_id, digest
from reviewproof.records.journal import Journal
from reviewproof.util.errors import SetupError

KIND = "proposed by a model"


class _Proposal(Shape, sent_as="_Proposal"):
    file: str
    old: str = Field(min_length=1, description="Added code, copied exactly, that occurs once")
    new: str = Field(description="What takes its place")
    why: str = Field(description="What then goes wrong, as a reviewer would report it")


class _Proposals(Shape, sent_as="_Proposals"):
    faults: list[_Proposal] = Field(max_length=8)


class _Answered(StepResult):
    answer: _Proposals | None = None


def proposed_faults(miner: Miner, change: MergedChange) -> Iterator[tuple[str, Fault]]:
    """Those that edit only the change's new lines. The answer is stored, and paid for once."""
    for proposal in _ask(miner, change):
        source, old = change.after(proposal.file) or b"", proposal.old.encode()
        if proposal.file in change.code and source.count(old) == 1:
            start = source.index(old) + len(old) - len(old.lstrip())
            first, old = source.count(b"\n", 0, start) + 1, old.strip()
            if change.added(proposal.file).issuperset(range(first, first + old.count(b"\n") + 1)):
                new = proposal.new.strip()
                yield proposal.file, Fault(KIND, start, start + len(old), new, proposal.why)


def _ask(miner: Miner, change: MergedChange) -> list[_Proposal]:
    if (model := miner.model) is None:
        return []
    merged = change.merged
    diff = change.clone.patch(merged.base, merged.commit, change.code)
    shown = first_tokens(f"{change.message}\n\n{diff}", model.room // 2)
    prompt = render_prompt("mining/history/planted/proposals.md", change=fenced(shown))

    def work(journal: Journal) -> _Answered:
        return _Answered(answer=model.ask(prompt, _Proposals, journal))

    results = miner.context.bench.results(case_id(miner.repo, "change", merged.commit))
    inputs = {"model": [model.name, model.settings], "prompt": digest(prompt)}
    value = run_step(miner.context, Step(results, "proposals", inputs, _Answered), work).value
    if value.failure and value.failure.kind == "auth":  # so would every other call
        raise SetupError(value.failure.message)
    value.raise_if_unsettled()
    return value.answer.faults if value.answer else []
