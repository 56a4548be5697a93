import shlex
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from reviewproof.cli.options import Format, Into, Jobs
from reviewproof.engine.config import Config
from reviewproof.mining import mine as pipeline

Logins = tuple[str, ...] | None


def mine(
    repo: Annotated[
        str, Parameter(help="owner/name, or a URL. Needs GITHUB_TOKEN or GITLAB_TOKEN.")
    ],
    /,
    *,
    into: Into,
    api_url: Annotated[str | None, Parameter(help="The API of a self-hosted forge.")] = None,
    forge: Annotated[
        Literal["github", "gitlab"] | None, Parameter(help="The kind of forge, if URLs don't say.")
    ] = None,
    since: Annotated[str | None, Parameter(help="Merged on or after this day, YYYY-MM-DD.")] = None,
    until: Annotated[str | None, Parameter(help="Merged on or before this day.")] = None,
    limit: Annotated[int | None, Parameter(help="Only this many PRs, the last merged.")] = None,
    pr: Annotated[tuple[int, ...] | None, Parameter(help="Only this PR; repeatable.")] = None,
    linked_issue: Annotated[bool | None, Parameter(help="Only PRs that close an issue.")] = None,
    bot: Annotated[Logins, Parameter(help="A login that is a bot's; repeatable.")] = None,
    human: Annotated[Logins, Parameter(help="A login that is a person's; repeatable.")] = None,
    repos: Annotated[
        Path | None, Parameter(help="Read the clone at DIR/owner/name instead of cloning.")
    ] = None,
    jobs: Jobs = None,
    config: Annotated[
        Path | None, Parameter(help="The config file, instead of ./reviewproof.toml.")
    ] = None,
    format: Format = "table",
) -> None:
    settings = Config.load(config, repos=repos, jobs=jobs)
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
    )
    done = pipeline.mine(repo, into, settings, options)
    print(done.model_dump_json(indent=1) if format == "json" else _table(done, into))


def _table(done: pipeline.MineResult, into: Path) -> str:
    rows = [(f"PRs of {done.repo}", done.pulls)]
    rows += [(f"  dropped: {reason}", count) for reason, count in done.dropped.items()]
    rows += [("Cases", done.cases), ("  new in this run", done.new_cases)]
    rows += [(f"  with a review by {name}", count) for name, count in done.bots.items()]
    rows += [("Human comments", done.comments)]
    width = max(len(text) for text, _ in rows)
    lines = [f"{text:<{width}} {count:>6}" for text, count in rows]
    bench = shlex.quote(str(into))
    lines += ["", f"Next: reviewproof build {bench} --model SPEC"]
    return "\n".join([*lines, f"Or, with no model: reviewproof curate {bench}"])
