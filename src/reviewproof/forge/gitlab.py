"""GitLab, through its REST API."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from reviewproof.forge.client import Client, pages, patiently
from reviewproof.forge.pulls import (
    Account,
    Check,
    EarlierText,
    ForgeError,
    LinkedIssue,
    Listed,
    Post,
    Pull,
    Repository,
    Summary,
    Thread,
    head_when,
)
from reviewproof.records import Issue

Node = dict[str, Any]

# The owner of deleted users' notes. It gets a number where a person already had the name.
_GHOST = re.compile(r"ghost\d*")
_NEW_TITLE, _NEW_DESCRIPTION = "changed title", "changed the description"


class GitLab:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._project = f"/projects/{quote(client.address.repo, safe='')}"
        self._bots: dict[int, bool] = {}

    def repository(self) -> Repository:
        project = self._get(self._project)
        shares = self._optional(f"{self._project}/languages")
        language = max(shares, key=shares.__getitem__, default=None)
        return Repository(project["path_with_namespace"], project["http_url_to_repo"], language)

    def merged(self) -> Iterator[Listed]:
        path = f"{self._project}/merge_requests"
        for node in self._list(path, state="merged", order_by="updated_at", sort="desc"):
            updated = datetime.fromisoformat(node["updated_at"])
            yield Listed(node["iid"], _merged_at(node), updated, node.get("user_notes_count") != 0)

    def pull(self, number: int, *, unmerged: bool = False) -> Pull | None:
        path = f"{self._project}/merge_requests/{number}"
        node = self._get(path)
        if node["state"] != "merged" and not unmerged:
            return None
        versions = sorted(self._list(f"{path}/versions"), key=lambda version: version["id"])
        bases = {v["head_commit_sha"]: v["base_commit_sha"] for v in versions}
        threads, summaries = [], []
        people: dict[Account, None] = {}
        discussions = list(self._list(f"{path}/discussions"))
        every_note = [note for discussion in discussions for note in discussion["notes"]]
        for discussion in discussions:
            notes = [note for note in discussion["notes"] if not note["system"]]
            posts = [Post(self._account(n["author"]), n.get("body") or "") for n in notes]
            people |= {post.author: None for post in posts if post.author}
            if notes and (position := notes[0].get("position")):
                threads.append(_thread(notes[0], tuple(posts), versions))
                # A note on one commit has that commit's parent as its base, not the request's.
                current = bases.get(_head_when(notes[0], versions))
                base = current if notes[0].get("commit_id") else position["base_sha"]
                bases.setdefault(position["head_sha"], base)
            elif notes:
                summaries.append(_summary(notes[0], posts[0], versions))
        return Pull(
            number=number,
            author=self._account(node["author"]),
            title=node["title"],
            description=node["description"] or "",
            created_at=node["created_at"],
            merged_at=_merged_at(node),
            target=(node.get("diff_refs") or {}).get("base_sha")
            or ("" if unmerged else bases[node["sha"]]),
            final=node["sha"],
            ref=f"refs/merge-requests/{number}/head",
            threads=tuple(threads),
            summaries=tuple(summaries),
            issues=tuple(self._issues(path)) if threads else (),
            participants=tuple(people),
            bases={head: base for head, base in bases.items() if head and base},
            earlier_titles=_replaced(every_note, _NEW_TITLE),
            earlier_descriptions=_replaced(every_note, _NEW_DESCRIPTION),
        )

    def checks(self, commit: str) -> list[Check]:
        found = self._optional_list(f"{self._project}/repository/commits/{commit}/statuses")
        return [
            Check.of(s["name"], s["status"], s["description"], s["finished_at"])
            for s in found or ()
        ]

    def _issues(self, path: str) -> Iterator[LinkedIssue]:
        for issue in self._list(f"{path}/closes_issues"):
            if "iid" in issue:  # an outside tracker's issue has only a key
                body = issue.get("description") or ""
                today = Issue(number=issue["iid"], title=issue["title"], body=body)
                own = f"/projects/{int(issue['project_id'])}/issues/{today.number}"
                if (notes := self._optional_list(f"{own}/notes")) is not None:
                    edits = _replaced(notes, _NEW_TITLE), _replaced(notes, _NEW_DESCRIPTION)
                    yield LinkedIssue(today, datetime.fromisoformat(issue["created_at"]), *edits)

    def _account(self, user: Node | None) -> Account | None:
        if user is None or _GHOST.fullmatch(user["username"]):
            return None
        if user["id"] not in self._bots:  # a note's author does not say
            self._bots[user["id"]] = bool(self._optional(f"/users/{int(user['id'])}").get("bot"))
        return Account(user["username"], self._bots[user["id"]])

    def _get(self, path: str) -> Node:
        return dict(patiently(lambda: self._client.send("GET", path)[0]))

    def _optional(self, path: str) -> Node:
        try:
            return self._get(path)
        except ForgeError as error:
            if error.kind in ("forbidden", "not-found"):
                return {}
            raise

    def _optional_list(self, path: str) -> list[Node] | None:
        try:
            return list(self._list(path))
        except ForgeError as error:
            if error.kind in ("forbidden", "not-found"):
                return None
            raise

    def _list(self, path: str, **filters: str) -> Iterator[Node]:
        def page(size: int, offset: int | None) -> tuple[list[Node], int | None]:
            offset = offset or 0
            params = {**filters, "per_page": size, "page": offset // size + 1}
            items, headers = self._client.send("GET", path, params=params)
            # Pages can be short, since what the user may not see is removed after paging.
            more = headers.get("x-next-page", len(items) == size)
            return items, offset + size if more else None

        return (item for items in pages(page) for item in items)


def _merged_at(node: Node) -> datetime:
    """The time of the merge, or a stand-in for old and imported merge requests."""
    return datetime.fromisoformat(node.get("merged_at") or node["updated_at"])


def _replaced(notes: list[Node], words: str) -> tuple[EarlierText, ...]:
    """System notes say when a text was edited. The REST API doesn't give the earlier one."""
    edits = (note for note in notes if note["system"] and words in (note.get("body") or "")[:40])
    return tuple(EarlierText(None, datetime.fromisoformat(note["created_at"])) for note in edits)


def _head_when(note: Node, versions: list[Node]) -> str | None:
    written = datetime.fromisoformat(note["created_at"])
    pushed = [v for v in versions if datetime.fromisoformat(v["created_at"]) <= written]
    return pushed[-1]["head_commit_sha"] if pushed else None


def _summary(note: Node, post: Post, versions: list[Node]) -> Summary:
    """An edited note's earlier texts are lost, so it counts for the head of its last edit."""
    edited = None if note.get("resolved") else note.get("updated_at")  # resolving moves it too
    time = datetime.fromisoformat(edited or note["created_at"])
    heads = [(datetime.fromisoformat(v["created_at"]), v["head_commit_sha"]) for v in versions]
    return Summary(head_when(time, post.text, heads), post, conversation=True, time=time)


def _thread(note: Node, posts: tuple[Post, ...], versions: list[Node]) -> Thread:
    """Each push moves a note's position to the new head, unless it changes the note's line."""
    position = note["position"]
    shown, written = position["head_sha"], _head_when(note, versions)
    heads = [version["head_commit_sha"] for version in versions]
    # A note on one commit of the merge request has `commit_id`, and never moves.
    carried = (
        not note.get("commit_id")
        and written is not None
        and shown in heads
        and heads.index(written) < heads.index(shown)
    )
    old = position.get("new_line") is None and position.get("old_line") is not None
    key = "old_line" if old else "new_line"
    end = position.get(key)
    # `line_range` may keep its first numbers when the position moves, so only its length is used.
    edges = [((position.get("line_range") or {}).get(e) or {}).get(key) for e in ("start", "end")]
    length = max(edges[1] - edges[0], 0) if edges[0] and edges[1] else 0
    start = end and max(end - length, 1)
    return Thread(
        commit=written if carried else shown,
        posts=posts,
        file=position.get("new_path") or position["old_path"],
        start_line=start,
        end_line=end,
        side="old" if old else "new",
        resolved=bool(note.get("resolved")),
        latest_commit=shown,
        latest_start_line=start if length else None,
        latest_line=end,
        carried=carried,
        old_file=position.get("old_path"),
        time=datetime.fromisoformat(note["created_at"]),
    )
