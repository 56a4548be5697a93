"""A mock GitHub that validates and executes queries against GitHub's published schema."""

import json
from functools import cache

import graphql
import pytest

from tests.support.forge import Forge
from tests.support.outside import ROOT

SCHEMA = ROOT / ".ci/tools/github-schema/schema.json"


@cache
def schema():
    if not SCHEMA.exists():
        pytest.skip("needs GitHub's GraphQL schema: run .ci/install-forge.sh")
    data = json.loads(SCHEMA.read_text())
    return graphql.build_client_schema(data.get("data", data), assume_valid=True)


@cache
def checked(query):
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document)


class Failure(Exception):
    """Fails one field, with one of the `type`s that GitHub adds to errors."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def connection(items, shape=lambda item: item):
    def page(info, first=None, after=None, **_):
        if first is None or not 1 <= first <= 100:
            raise Failure("EXCESSIVE_PAGINATION", "`first` must be from 1 to 100")
        start = int(after or 0)
        end = min(start + first, len(items))
        return {
            "totalCount": len(items),
            "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)},
            "nodes": [shape(item) for item in items[start:end]],
        }

    return page


def actor(login):
    """Logins are given as REST spells them; GraphQL has a type in place of `[bot]`."""
    if login is None:
        return None
    if login == "Copilot":
        login = "copilot-pull-request-reviewer[bot]"
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}


class GitHub(Forge):
    """`overrides[number]` replaces fields of a PR. An exception as a value fails that field."""

    api_path = "/api/graphql"
    variable = "GITHUB_TOKEN"

    def __init__(self, project):
        schema()
        super().__init__(project)
        self.overrides = {}
        self.branches = {}  # the numbers of the PRs from each branch

    def asked(self, operation):
        """The variables of each request for an operation."""
        found = (request.json for request in self.requests)
        return [body["variables"] for body in found if f"query {operation}(" in body["query"]]

    def answer(self, request):
        document, problems = checked(request.json["query"])
        if problems:
            return 200, {"errors": [problem.formatted for problem in problems]}, {}
        root = {"repository": self._repository, "node": self._node}
        variables = request.json.get("variables")
        result = graphql.execute_sync(schema(), document, root, variable_values=variables)
        body = {"data": result.data}
        for error in result.errors or ():
            kind = getattr(error.original_error, "kind", None)
            body.setdefault("errors", []).append(error.formatted | {"type": kind})
        return 200, body, {}

    def _repository(self, info, owner, name, **_):
        if f"{owner}/{name}".lower() != self.project.name.lower():
            raise Failure("NOT_FOUND", f"Could not resolve to a Repository named {owner}/{name}.")
        return {
            "nameWithOwner": self.project.name,
            "url": f"{self.url}/{self.project.name}",
            "primaryLanguage": {"name": "Python"},
            "pullRequests": self._pulls,
            "pullRequest": self._numbered,
            "object": self._commit,
        }

    def _commit(self, info, oid):
        contexts = connection(self._checks(oid), _check_run)
        return {"__typename": "Commit", "statusCheckRollup": {"contexts": contexts}}

    def _pulls(self, info, orderBy, states=None, headRefName=None, **paging):
        if headRefName:
            numbers = self.branches.get(headRefName, ())
            return connection([self.project.pulls[n] for n in numbers], self._pull)(info, **paging)
        pulls = [
            p for p in self.project.pulls.values() if ("MERGED" if p.merged else "OPEN") in states
        ]
        time = {"UPDATED_AT": "updated", "CREATED_AT": "created"}[orderBy["field"]]
        pulls.sort(key=lambda pull: getattr(pull, time), reverse=orderBy["direction"] == "DESC")
        return connection(pulls, self._pull)(info, **paging)

    def _numbered(self, info, number):
        if number not in self.project.pulls:
            raise Failure("NOT_FOUND", f"Could not resolve to a PullRequest numbered {number}.")
        return self._pull(self.project.pulls[number])

    def _node(self, info, id):
        number, index = map(int, id.split("-"))
        return self._thread(self.project.pulls[number], index)

    def _pull(self, pull):
        logins = {pull.author, *(by for thread in pull.threads for by, _ in thread.posts)}
        people = [a for a in map(actor, sorted(logins - {None})) if a["__typename"] == "User"]
        issues = [_issue(pull.created, *issue) for issue in pull.issues]
        return {
            "number": pull.number,
            "title": pull.title,
            "body": pull.body,
            "author": actor(pull.author),
            "createdAt": pull.created,
            "mergedAt": pull.merged,
            "closedAt": pull.merged,
            "isCrossRepository": False,
            "updatedAt": pull.updated,
            "baseRefOid": pull.base,
            "headRefOid": pull.head,
            "reviewThreads": connection(range(len(pull.threads)), lambda i: self._thread(pull, i)),
            "reviews": connection(pull.reviews, _review),
            "closingIssuesReferences": connection(issues),
            "participants": connection(people),
            "userContentEdits": connection([]),
            "timelineItems": connection(pull.versions, _pushed),
            "comments": connection(pull.comments, _comment),
            "reactions": connection(pull.thumbs),
        } | self.overrides.get(pull.number, {})

    def _thread(self, pull, index):
        thread = pull.threads[index]
        side = "LEFT" if thread.old_side else "RIGHT"
        current = thread.commit == pull.head

        def comment(post):
            return {
                "author": actor(post[0]),
                "body": post[1],
                "createdAt": thread.time,
                "state": "SUBMITTED",
                "diffHunk": "",
                "line": thread.line if current else None,
                "startLine": thread.start if current else None,
                "originalLine": thread.line or 1,
                "originalStartLine": thread.start,
                "commit": thread.commit and {"oid": thread.commit},
                "originalCommit": thread.commit and {"oid": thread.commit},
            } | thread.extra

        return {
            "__typename": "PullRequestReviewThread",
            "id": f"{pull.number}-{index}",
            "path": thread.file,
            "isResolved": thread.resolved,
            "diffSide": side,
            "startDiffSide": thread.extra.get("startDiffSide", side if thread.start else None),
            "subjectType": "LINE" if thread.line else "FILE",
            "comments": connection(thread.posts, comment),
        }


def _check_run(check):
    name, state, words = check
    conclusion = {"running": None, "failed": "FAILURE"}.get(state, state.upper())
    return {"__typename": "CheckRun", "name": name, "conclusion": conclusion, "title": words}


def _issue(created, number, title, body, more=None):
    empty = dict.fromkeys(["userContentEdits", "timelineItems"], connection([]))
    fields = {"number": number, "title": title, "body": body, "createdAt": created}
    return fields | empty | (more or {})


def _review(review):
    return {
        "author": actor(review["by"]),
        "body": review["text"],
        "state": review["state"],
        "commit": {"oid": review["commit"]},
        "submittedAt": review["time"],
    }


def _pushed(version):
    commit = {"oid": version["head"], "committedDate": version["time"]}
    return {"__typename": "PullRequestCommit", "commit": commit}


def _comment(comment):
    texts = comment["texts"]
    edits = [{"editedAt": time, "diff": text} for time, text in texts[::-1] if len(texts) > 1]
    return {
        "author": actor(comment["by"]),
        "body": texts[-1][1],
        "createdAt": texts[0][0],
        "lastEditedAt": texts[-1][0] if edits else None,
        "userContentEdits": connection(edits),
    }
