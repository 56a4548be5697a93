"""Which merged PRs a run is about, found with as little listing as earlier runs allow."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from reviewproof.forge.pulls import Listed
from reviewproof.records.mining import MinedRepo

BEGINNING = datetime.min.replace(tzinfo=UTC)
END = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Window:
    """`pulls` is newest first. Once all are recorded, so is every PR merged within `covered`."""

    pulls: list[Listed]
    covered: tuple[datetime, datetime] | None


def find_window(
    listing: Iterable[Listed | None],
    known: MinedRepo,
    since: datetime,
    until: datetime,
    limit: int | None,
) -> Window:
    """The `limit` PRs merged last between two times.

    Forges sort by the last update, which is never before the merge. So the listing can stop at
    the first PR last updated before the window, or within what an earlier run covered.
    """
    found: dict[int, Listed] = {}
    latest: list[datetime] = []  # a heap of the `limit` last merges

    def add(pull: Listed) -> None:
        if since <= pull.merged_at <= until and pull.number not in found:
            found[pull.number] = pull
            if limit:
                (heapq.heappush if len(latest) < limit else heapq.heappushpop)(
                    latest, pull.merged_at
                )

    def start() -> datetime:
        return latest[0] if len(latest) == limit else since

    for number, record in known.pulls.items():
        if merged_at := _time(record.merged_at):
            add(Listed(number, merged_at, merged_at, discussed=True))
    old_from, old_until = _time(known.listed_from) or BEGINNING, _time(known.listed_until)
    newest, whole = BEGINNING, True
    for pull in listing:
        if pull is None:
            whole = False
            continue
        newest = max(newest, pull.updated_at)
        if pull.updated_at < start():
            break
        if old_until and pull.updated_at < old_until and old_from <= start():
            break
        add(pull)
    pulls = sorted(found.values(), key=lambda p: (p.merged_at, p.number), reverse=True)[:limit]
    low, high = start(), min(until, newest)
    if old_until and low <= old_until and old_from <= high:
        low, high = min(low, old_from), max(high, old_until)
    return Window(pulls, (low, high) if whole and low <= high else None)


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
