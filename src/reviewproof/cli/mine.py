import shlex
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from reviewproof.cli.app import WORK_REMAINS, show
from reviewproof.cli.options import ConfigFile, Dollars, Format, Into, Jobs, SandboxOption
from reviewproof.engine.config import Config
from reviewproof.mining import mine as pipeline
from reviewproof.records import Source
from reviewproof.records.mining import HistoryResult, MinedChange

Logins = tuple[str, ...] | None
Rows = list[tuple[str, int]]


def mine(
    repo: Annotated[
        str,
        Parameter(
            help="owner/name, a URL or a folder. Comments need GITHUB_TOKEN or GITLAB_TOKEN."
        ),
    ],
    /,
    *,
    into: Into,
    source: Annotated[
        tuple[Source, ...] | None,
        Parameter(help="Where oracles come from; repeatable. By default, comments."),
    ] = None,
    api_url: Annotated[str | None, Parameter(help="The API of a self-hosted forge.")] = None,
    forge: Annotated[
        Literal["github", "gitlab"] | None, Parameter(help="The kind of forge, if URLs don't say.")
    ] = None,
    since: Annotated[str | None, Parameter(help="Merged on or after this day, YYYY-MM-DD.")] = None,
    until: Annotated[str | None, Parameter(help="Merged on or before this day.")] = None,
    limit: Annotated[int | None, Parameter(help="Only this many changes, the last merged.")] = None,
    pr: Annotated[tuple[int, ...] | None, Parameter(help="Only this PR; repeatable.")] = None,
    linked_issue: Annotated[bool | None, Parameter(help="Only PRs that close an issue.")] = None,
    bot: Annotated[Logins, Parameter(help="A login that is a bot's; repeatable.")] = None,
    human: Annotated[Logins, Parameter(help="A login that is a person's; repeatable.")] = None,
    commit: Annotated[
        tuple[str, ...] | None, Parameter(help="Only this commit, and say what became of it.")
    ] = None,
    enough: Annotated[int | None, Parameter(help="Stop at this many bugs of a source.")] = None,
    variants: Annotated[
        int | None, Parameter(help="Planted bugs from one change, at most.")
    ] = None,
    twins: Annotated[float | None, Parameter(help="The share that gets a clean twin.")] = None,
    seed: Annotated[int | None, Parameter(help="Chooses the planted bugs and twins.")] = None,
    model: Annotated[str | None, Parameter(help="A model that proposes bugs to plant.")] = None,
    budget: Dollars = None,
    sandbox: SandboxOption = None,
    repos: Annotated[
        Path | None, Parameter(help="Read the clone at DIR/owner/name instead of cloning.")
    ] = None,
    jobs: Jobs = None,
    config: ConfigFile = None,
    format: Format = "table",
) -> int:
    settings = Config.load(config, repos=repos, jobs=jobs, sandbox=sandbox, budget=budget)
    options = settings.section(
        "mine",
        pipeline.MineOptions,
        api_url=api_url,
        forge=forge,
        since=since,
        until=until,
        limit=limit,
        pr=pr,
        linked_issue=linked_issue,
        bot=bot,
        human=human,
        source=source,
        commit=commit,
        enough=enough,
        variants=variants,
        twins=twins,
        seed=seed,
        model=model,
    )
    done = pipeline.mine(repo, into, settings, options)
    show(done, format, _text(done, into))
    return WORK_REMAINS if any(result.unfinished for result in done.history.values()) else 0


def _text(done: pipeline.MineResult, into: Path) -> str:
    bench = shlex.quote(str(into))
    parts = [_table(_comment_rows(done))] if done.pulls else []
    for source, result in done.history.items():
        parts.append(_table(_history_rows(done.repo, source, result)))
        parts += [_explained(commit, mined) for commit, mined in result.changes.items()]
    if done.pulls:
        build = f"Next: reviewproof build {bench} --model SPEC"
        parts.append(f"{build}\nOr, with no model: reviewproof curate {bench}")
    if any(result.oracles for result in done.history.values()):
        parts.append(f"Next: reviewproof run {bench} --reviewer NAME=SPEC --fixer SPEC")
    elif done.history:
        parts.append("No oracle was found. To see why for one change, add --commit ID.")
    return "\n\n".join(parts)


def _comment_rows(done: pipeline.MineResult) -> Rows:
    rows = [(f"PRs of {done.repo}", done.pulls)]
    rows += [(f"  dropped: {reason}", count) for reason, count in done.dropped.items()]
    rows += [("Cases", done.cases), ("  new in this run", done.new_cases)]
    rows += [(f"  with a review by {name}", count) for name, count in done.bots.items()]
    return [*rows, ("Human comments", done.comments)]


def _history_rows(repo: str, source: str, result: HistoryResult) -> Rows:
    rows = [(f"Changes of {repo}, for {source} bugs", result.stages[0].changes)]
    for stage in result.stages[1:]:
        rows += [(f"  dropped: {reason}", count) for reason, count in stage.dropped.items()]
        rows.append((stage.name.capitalize(), stage.changes))
    rows += [(f"  fault not planted: {reason}", count) for reason, count in result.faults.items()]
    rows += [("Oracles", result.oracles), ("  new in this run", result.new_oracles)]
    return [*rows, ("Clean twins", result.twins)] if source == "planted" else rows


def _explained(commit: str, mined: MinedChange) -> str:
    outcome = f"dropped: {mined.reason}" if mined.reason else f"gave {', '.join(mined.cases)}"
    return f"{commit[:10]} {outcome}" + (f" ({mined.detail})" if mined.detail else "")


def _table(rows: Rows) -> str:
    width = max(len(text) for text, _ in rows)
    return "\n".join(f"{text:<{width}} {count:>6}" for text, count in rows)
