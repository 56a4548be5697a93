"""Show what a run would cost, and ask before one that has no limit."""

import sys
from collections.abc import Callable

from reviewproof.cli.app import printable
from reviewproof.engine.config import Config
from reviewproof.report.document import Document, terminal
from reviewproof.report.sections import Section
from reviewproof.report.words import dollars, some
from reviewproof.trials.estimates import NOTHING, Estimate
from reviewproof.trials.plan import Plan
from reviewproof.util.errors import Stopped


def describe(plan: Plan, format: str = "table") -> str:
    if format == "json":
        return plan.model_dump_json(indent=1)
    work = plan.reviewers
    rows = [_row(n, some(w.reviews, "review"), w.reviewing) for n, w in work.items() if w.reviews]
    if fixes := sum(own.fixes for own in work.values()):
        fixing = sum((own.fixing for own in work.values()), NOTHING)
        rows.append(_row("fixer", f"up to {some(fixes, 'fix', 'fixes')}", fixing))
    rows += [_row(name, "", stage) for name, stage in plan.stages.items()]
    rows.append(_row("total", "", plan.total))
    notes = ["The ranges are rough until a few cases have run; `--budget DOLLARS` sets a limit."]
    if plan.total.dollars is None:
        notes.append(
            "A cost is unknown for a command, a hosted tool or a model with no listed price."
        )
    if gap := plan.smallest_gap:
        shown = "no gap" if gap == 1 else f"a gap of about {gap * 100:.0f} points or more"
        notes.insert(0, f"These cases can show {shown} between two reviewers.")
    table = Section("", ("who", "work left", "dollars", "hours"), rows, notes, text=2)
    text = terminal(Document(f"Work to do on {some(plan.cases, 'case')}", None, (), [table]))
    writes = [f"{name} would {write}" for name, own in work.items() for write in own.writes]
    return printable("\n".join([*writes, text]))


def _row(name: str, work: str, estimate: Estimate) -> list[str]:
    cost = " to ".join(dict.fromkeys(map(dollars, estimate.dollars or ()))) or "unknown"
    hours = dict.fromkeys(f"{end:.1f}" if end >= 0.1 else "<0.1" for end in estimate.hours)
    return [name, work, cost, " to ".join(hours)]


def confirm(config: Config, planned: Callable[[], Plan]) -> None:
    """On a terminal, show the cost of paid work that has no budget, and ask whether to go on."""
    if config.budget is not None or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return
    if (plan := planned()).total.dollars != (0, 0):
        print(describe(plan), file=sys.stderr)
        if not ask("This costs money, and no budget is set. Go on?"):
            raise Stopped("nothing was run; pass `--budget DOLLARS` or `--yes` to go on")


def ask(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
