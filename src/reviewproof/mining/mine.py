"""`mine`: cases from a repository's merged PRs, or from its history alone."""

import logging
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from reviewproof.contracts import Services
from reviewproof.engine.config import Config
from reviewproof.engine.funnel import update_funnel
from reviewproof.forge.address import parse_address
from reviewproof.forge.bots.reviews import BotReader
from reviewproof.forge.client import Client, reading_answers
from reviewproof.forge.github import GitHub
from reviewproof.forge.gitlab import GitLab
from reviewproof.forge.pulls import Forge, ForgeError, Repository
from reviewproof.forge.speakers import Roles
from reviewproof.git import Clones
from reviewproof.mining.comments.cases import CaseMaker
from reviewproof.mining.comments.harvest import Harvester
from reviewproof.mining.comments.progress import open_progress
from reviewproof.mining.comments.result import MineResult, summarise
from reviewproof.mining.comments.window import BEGINNING, END, Window, find_window
from reviewproof.mining.options import MineOptions
from reviewproof.records import Funnel
from reviewproof.records.mining import MinedRepo
from reviewproof.store import Benchmark
from reviewproof.util.budget import Budget
from reviewproof.util.errors import InputError, SetupError, Stopped
from reviewproof.util.files import locked

__all__ = ["MineOptions", "MineResult", "mine", "read_repository"]

log = logging.getLogger(__name__)


def mine(
    repo: str, into: Path | str, config: Config | None = None, options: MineOptions | None = None
) -> MineResult:
    """Add cases to a benchmark from each of the options' sources. Existing cases never change.

    Args:
        repo: owner/name or a URL. For escaped and planted bugs, also a local folder.
        into: The benchmark's folder, which is made if need be.
        config: The sandbox, clones and jobs.
        options: The sources and dates. By default, the config's `[mine]` table.

    Example:
        mine(".", "bench", options=MineOptions(source=("escaped", "planted"), limit=200))
    """
    config = config or Config()
    options = options or config.section("mine", MineOptions)
    done = _mine_comments(repo, into, config, options) if "comments" in options.source else None
    if done and set(options.source) == {"comments"}:
        return done
    from reviewproof.mining.history.mine import mine_history

    name, history = mine_history(repo, into, config, options)
    return (done or MineResult(repo=name)).model_copy(update={"history": history})


def _mine_comments(repo: str, into: Path | str, config: Config, options: MineOptions) -> MineResult:
    if repo.startswith((".", "/", "~")):
        raise InputError("a folder has no comments; pass `--source escaped --source planted`")
    address = parse_address(repo, options.api_url, options.forge)
    numbers = sorted({*options.pr, *filter(None, [address.pull])}, reverse=True)
    with closing(Client(address)) as client:
        forge: Forge = GitHub(client) if address.kind == "github" else GitLab(client)
        repository = read_repository(forge, client)
        services = Services(Budget(config.budget), config.folder, config.models, bots=config.bots)
        bots = BotReader(services, options.bot)
        roles = Roles([*options.bot, *bots.profiles.users], options.human)
        maker = CaseMaker(repository, address.kind, roles, options.linked_issue, bots)
        clones = Clones(config.repos, config.cache.resolve() / "clones")
        harvester = Harvester(forge, maker, clones, client.token, config.jobs)
        bench = Benchmark.create(into)
        with (
            locked(bench.path / ".locks/mining"),
            open_progress(bench, repository, options) as progress,
        ):
            if numbers:
                progress.fill(
                    harvester, dict.fromkeys(n for n in numbers if not progress.has_case(n))
                )
            else:
                window = _window(forge, client, progress.state(), options)
                numbers = [pull.number for pull in window.pulls]
                progress.fill(harvester, {p.number: p for p in window.pulls if progress.lacks(p)})
                progress.covered = window.covered or progress.covered
        if not numbers:
            advice = "; try a repository with reviewed PRs"
            if options.since or options.until:
                advice = " in these dates; check --since and --until"
            raise InputError(f"{repository.name} has no merged PR{advice}")
        if progress.new_cases and bench.note("funnel", Funnel):
            update_funnel(bench)
        return summarise(bench, progress, numbers, client.requests)


def read_repository(forge: Forge, client: Client) -> Repository:
    """Raises InputError or SetupError with what to check."""
    address = client.address
    try:
        with reading_answers():
            return forge.repository()
    except ForgeError as error:
        where = f"{address.repo} at {address.api_url} ({error})"
        if error.kind == "not-found":
            advice = f"check its name and --api-url. If it is private, {client.advice}"
            raise InputError(f"found no repository {where}; {advice}") from error
        advice = client.advice if error.kind == "forbidden" else "check the URL and --api-url"
        raise SetupError(f"could not read {where}; {advice}") from error


def _window(forge: Forge, client: Client, known: MinedRepo, options: MineOptions) -> Window:
    since = datetime.combine(options.since or BEGINNING, BEGINNING.time(), UTC)
    until = datetime.combine(options.until or END, END.time(), UTC)
    log.info("listing merged PRs")
    try:
        with reading_answers():
            return find_window(forge.merged(), known, since, until, options.limit)
    except ForgeError as error:
        if error.kind == "unavailable":
            raise Stopped(f"could not list the PRs ({error}); try again later") from error
        raise SetupError(f"could not list the PRs ({error}); {client.advice}") from error
