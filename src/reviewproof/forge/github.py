"""GitHub and GitHub Enterprise, through GraphQL."""

import logging
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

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
    review_times,
)
from reviewproof.records import Issue
from reviewproof.util.text import error_line

log = logging.getLogger(__name__)

Node = dict[str, Any]
Cursors = dict[str, str | None]
Heads = list[tuple[datetime, str]]

_LISTS = (
    "reviewThreads",
    "reviews",
    "closingIssuesReferences",
    "participants",
    "userContentEdits",
    "timelineItems",
    "pushes",
    "comments",
    "reactions",
)
_FIRST_REPLIES = 20
_KINDS = {"NOT_FOUND": "not-found", "FORBIDDEN": "forbidden", "INSUFFICIENT_SCOPES": "forbidden"}
# What a PR can do without: an issue that the token may not read, a commit that is gone.
_OPTIONAL = {"closingIssuesReferences", "commit", "originalCommit", "beforeCommit", "afterCommit"}
_OPTIONAL |= {"reactions"}
_HIDDEN = {"spam", "abuse", "off-topic"}


class GitHub:
    def __init__(self, client: Client) -> None:
        self._client = client
        owner, name = client.address.repo.split("/")
        self._repo = {"owner": owner, "name": name}
        self._unlistable: Counter[str | None] = Counter()

    def repository(self) -> Repository:
        found = patiently(lambda: self._ask("repository", self._repo))["repository"]
        if found is None:
            raise ForgeError("not-found", "no such repository")
        language = (found["primaryLanguage"] or {}).get("name")
        return Repository(found["nameWithOwner"], f"{found['url']}.git", language)

    def merged(self) -> Iterator[Listed | None]:
        for page in pages(self._merged_page):
            for node in page:
                if node is None:
                    log.warning("GitHub fails to list one PR, which is left out of this run")
                    yield None
                    continue
                merged = datetime.fromisoformat(node["mergedAt"] or node["updatedAt"])
                updated = datetime.fromisoformat(node["updatedAt"])
                discussed = node["reviewThreads"]["totalCount"] > 0
                yield Listed(node["number"], merged, updated, discussed)

    def _merged_page(self, size: int, after: str | None) -> tuple[list[Node | None], str | None]:
        # A PR that fails on a page of its own, twice, must not hide the older ones.
        self._unlistable[after] += size == 1
        variables = {**self._repo, "size": size, "after": after}
        data = self._ask("merged", variables, partial=self._unlistable[after] > 1)
        listing = data["repository"]["pullRequests"]
        return listing["nodes"], _next(listing)

    def pull(self, number: int, *, unmerged: bool = False) -> Pull | None:
        def page(size: int, cursors: Cursors | None) -> tuple[Node, Cursors | None]:
            cursors = cursors or dict.fromkeys(_LISTS)
            variables = {**self._repo, "number": number, "size": size}
            variables["replies"] = min(size, _FIRST_REPLIES)
            for name in _LISTS:
                variables |= {name: name in cursors, f"{name}After": cursors.get(name)}
            node = self._ask("pull", variables)["repository"]["pullRequest"]
            if node is None:
                raise ForgeError("not-found", "no such PR")
            return node, {name: c for name in cursors if (c := _next(node[name]))} or None

        parts = list(pages(page))
        node = parts[0]
        if node["mergedAt"] is None and not unmerged:
            return None
        thread_nodes, reviews, issues, people, edits, events, pushes, comments, reactions = (
            [item for part in parts for item in _nodes(part.get(name))] for name in _LISTS
        )
        threads = tuple(filter(None, map(self._thread, thread_nodes)))
        targets = {head: self._target_at(t, events) for head, t in review_times(threads).items()}
        heads = _heads(pushes, threads)
        return Pull(
            number=number,
            author=_account(node["author"]),
            title=node["title"],
            description=node["body"],
            created_at=node["createdAt"],
            merged_at=_time(node, "mergedAt" if node["mergedAt"] else "createdAt"),
            target=node["baseRefOid"],
            final=node["headRefOid"],
            ref=f"refs/pull/{number}/head",
            threads=threads,
            summaries=(
                *(_review(review) for review in reviews if review["state"] != "PENDING"),
                *(version for comment in comments for version in _versions(comment, heads)),
                *(_thumbs_up(reaction, heads) for reaction in reactions if reaction["user"]),
            ),
            issues=tuple(map(_issue, issues)),
            participants=tuple(filter(None, map(_account, people))),
            bases={head: target for head, target in targets.items() if target},
            earlier_titles=_earlier_titles(events),
            earlier_descriptions=_earlier_descriptions(edits, _time(node)),
        )

    def checks(self, commit: str) -> list[Check]:
        def page(size: int, after: str | None) -> tuple[list[Node], str | None]:
            variables = {**self._repo, "commit": commit, "size": size, "after": after}
            found = self._ask("checks", variables)["repository"]["object"] or {}
            contexts = (found.get("statusCheckRollup") or {}).get("contexts")
            return _nodes(contexts), _next(contexts)

        return [
            Check.of(node["name"], node["conclusion"], node["title"], node["completedAt"])
            if "name" in node
            else Check.of(node["context"], node["state"], node["description"], node["createdAt"])
            for nodes in pages(page)
            for node in nodes
        ]

    def _target_at(self, time: datetime, events: list[Node]) -> str | None:
        """The target branch's commit at `time`, if a stacked PR's target was replaced later."""
        later = [e for e in events if "previousTitle" not in e and _time(e) > time]
        if not later:
            return None
        event = min(later, key=_time)
        if "beforeCommit" in event:
            return _oid(event["beforeCommit"])
        branch = event["oldBase"]
        variables = {**self._repo, "branch": branch, "ref": f"refs/heads/{branch}"}
        found = patiently(lambda: self._ask("branch", variables))["repository"]
        for pull in _nodes(found["pullRequests"]):  # a merged branch is deleted, but its PR stays
            still_open = pull["closedAt"] is None or _time(pull, "closedAt") >= time
            if still_open and _time(pull) <= _time(event) and not pull["isCrossRepository"]:
                return str(pull["headRefOid"])
        return _oid(found["ref"] and found["ref"]["target"])

    def _thread(self, node: Node) -> Thread | None:
        comments = _nodes(node["comments"])
        if start := _next(node["comments"]):

            def page(size: int, after: str | None) -> tuple[list[Node], str | None]:
                variables = {"id": node["id"], "size": size, "after": after or start}
                replies = self._ask("replies", variables)["node"]["comments"]
                return _nodes(replies), _next(replies)

            comments += [comment for replies in pages(page) for comment in replies]
        # The token's owner also sees their own unsent drafts.
        comments = [comment for comment in comments if comment["state"] != "PENDING"]
        if not comments:
            return None
        first = comments[0]
        end = None if node["subjectType"] == "FILE" else first["originalLine"]
        # A range that starts among removed lines and ends among added ones has two numberings.
        one_side = node["startDiffSide"] in (None, node["diffSide"])
        return Thread(
            commit=_oid(first["originalCommit"]),
            posts=tuple(map(_post, comments)),
            file=node["path"],
            start_line=(first["originalStartLine"] or end) if end and one_side else end,
            end_line=end,
            side="old" if node["diffSide"] == "LEFT" else "new",
            hunk=first["diffHunk"] or None,
            resolved=node["isResolved"],
            hidden=(first["minimizedReason"] or "").lower().replace("_", "-") in _HIDDEN,
            latest_commit=_oid(first["commit"]),
            latest_start_line=first["startLine"],
            latest_line=first["line"],
            time=_time(first),
        )

    def _ask(self, query: str, variables: Node, *, partial: bool = False) -> Any:
        """Send a query, and check for errors, which GitHub mostly reports inside a 200."""
        body, _ = self._client.send("POST", json={"query": _query(query), "variables": variables})
        data = body.get("data")
        for error in body.get("errors") or ():
            kind = _KINDS.get(error.get("type"), "unavailable")
            path = error.get("path") or ()
            if data and kind != "unavailable" and _OPTIONAL.intersection(path):
                continue
            if data and "pullRequests" in path and "nodes" in path:
                if partial:
                    continue
                kind = "unavailable"
            if (error.get("extensions") or {}).get("code") == "undefinedField":
                kind = "bad"  # a server older than our queries
            raise ForgeError(kind, error_line(str(error.get("message"))))
        if not data:
            raise ForgeError("unavailable", "an answer without data")
        return data


@cache
def _query(name: str) -> str:
    text = files(__package__).joinpath(f"queries/{name}.graphql").read_text(encoding="utf-8")
    return text + _query("comments") if "...Comments" in text else text


def _nodes(connection: Node | None) -> list[Node]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _next(connection: Node | None) -> str | None:
    if connection is None or not connection["pageInfo"]["hasNextPage"]:
        return None
    return str(connection["pageInfo"]["endCursor"])


def _time(node: Node, field: str = "createdAt") -> datetime:
    return datetime.fromisoformat(node[field])


def _issue(node: Node) -> LinkedIssue:
    """Only some of its edits are read. Before the last, a text that was not among them is lost."""
    bodies = _earlier_descriptions(_nodes(node["userContentEdits"]), _time(node))
    lost = [EarlierText(None, _time(node, "lastEditedAt"))] if node["lastEditedAt"] else []
    today = Issue(number=node["number"], title=node["title"], body=node["body"])
    titles = _earlier_titles(_nodes(node["timelineItems"]))
    return LinkedIssue(today, _time(node), titles, (*bodies, *lost))


def _earlier_titles(events: list[Node]) -> tuple[EarlierText, ...]:
    return tuple(EarlierText(e["previousTitle"], _time(e)) for e in events if "previousTitle" in e)


def _earlier_descriptions(edits: list[Node], created: datetime) -> tuple[EarlierText, ...]:
    """An edit's `diff` is the whole text after it. The oldest is the first text, if it is kept."""
    edits = sorted(edits, key=lambda edit: _time(edit, "editedAt"))
    texts = [None, *(None if edit["deletedAt"] else edit["diff"] or "" for edit in edits)]
    versions = (EarlierText(t, _time(e, "editedAt")) for t, e in zip(texts, edits, strict=False))
    return tuple(version for version in versions if version.until > created)


def _heads(pushes: list[Node], threads: tuple[Thread, ...]) -> Heads:
    """List the PR's heads in time. A commit's date stands for an ordinary push."""
    heads = [(time, commit) for commit, time in review_times(threads).items()]
    for push in pushes:
        if commit := push.get("commit") or push.get("beforeCommit"):
            heads.append((_time(commit, "committedDate"), commit["oid"]))
        if after := push.get("afterCommit"):
            heads.append((_time(push), after["oid"]))
    # A comment may be written on an older commit, which doesn't make that the head again.
    first = {commit: time for time, commit in sorted(heads, reverse=True)}
    order = {commit: index for index, (_, commit) in enumerate(heads)}
    return sorted(((t, c) for c, t in first.items()), key=lambda head: (head[0], order[head[1]]))


def _review(node: Node) -> Summary:
    time = _time(node, "submittedAt") if node["submittedAt"] else None
    return Summary(_oid(node["commit"]), _post(node), node["state"] == "APPROVED", time=time)


def _versions(comment: Node, heads: Heads) -> list[Summary]:
    """A comment that is edited in place counts for each commit as it last stood on that one."""
    edits = (edit for edit in _nodes(comment["userContentEdits"]) if not edit["deletedAt"])
    texts = [(_time(edit, "editedAt"), edit["diff"] or "") for edit in edits]
    texts.append(
        (datetime.fromisoformat(comment["lastEditedAt"] or comment["createdAt"]), comment["body"])
    )
    author = _account(comment["author"])
    versions = (
        Summary(head_when(time, text, heads), Post(author, text), conversation=True, time=time)
        for time, text in sorted(texts, key=lambda version: version[0])
    )
    return list({version.commit: version for version in versions}.values())


def _thumbs_up(reaction: Node, heads: Heads) -> Summary:
    login, time = reaction["user"]["login"], _time(reaction)
    post = Post(Account(login, bot=login.endswith("[bot]")), "")
    return Summary(head_when(time, "", heads), post, conversation=True, thumbs_up=True, time=time)


def _oid(commit: Node | None) -> str | None:
    return commit["oid"] if commit else None


def _account(actor: Node | None) -> Account | None:
    if actor is None or actor["login"] == "ghost":
        return None
    return Account(actor["login"], bot=actor["__typename"] == "Bot")


def _post(node: Node) -> Post:
    return Post(_account(node["author"]), node["body"])
