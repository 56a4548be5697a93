"""Which worker gets which case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reviewproof.records import Change

# A repository and a head. A worker that has checked one out has built its environment too.
Place = tuple[str, str]
_HEAD_DIGITS = 7  # all that an imported case may know


def place_of(change: Change) -> Place:
    return change.repo.replace("/", "__"), change.head[:_HEAD_DIGITS]


def cached_checkouts(cache: Path) -> set[Place]:
    return {(p.parent.name, p.name[:_HEAD_DIGITS]) for p in cache.glob("checkouts/*/[0-9a-f]*")}


@dataclass(eq=False)
class Seat:
    """A worker that takes `width` cases at once, and has cores for `jobs`."""

    jobs: int
    width: int
    places: set[Place]
    running: set[str] = field(default_factory=set)


def choose(seats: Sequence[Seat], waiting: Mapping[str, Place]) -> tuple[Seat, str] | None:
    """The next case to start, and where. No core idles so that a case can wait for its worker."""
    free = [seat for seat in seats if len(seat.running) < seat.jobs]
    free = free or [seat for seat in seats if len(seat.running) < seat.width]
    if not free or not waiting:
        return None
    known = {place for seat in seats for place in seat.places}
    known_repos = {repo for repo, _ in known}

    def best(seat: Seat) -> tuple[tuple[bool, ...], float, str]:
        repos = {repo for repo, _ in seat.places}

        def cost(case: str) -> tuple[bool, ...]:
            """Its own case; else nobody's, from a repository that is its own or nobody's."""
            repo, _ = place = waiting[case]
            return place not in seat.places, place in known, repo not in repos, repo in known_repos

        case = min(waiting, key=cost)
        return cost(case), len(seat.running) / seat.jobs, case

    options = {seat: best(seat) for seat in free}
    seat = min(options, key=options.__getitem__)
    return seat, options[seat][-1]
