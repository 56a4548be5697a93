"""A mock GitLab, after its REST API's documentation."""

import re
from urllib.parse import parse_qsl, quote, urlsplit

from tests.support.forge import Forge

NOT_FOUND = 404, {"message": "404 Not Found"}, {}


class GitLab(Forge):
    """`bots` holds the usernames that the users API calls bots.

    A thread's `extra` overrides its position, as GitLab does when a push carries it along.
    `discussions[number]` replaces a merge request's discussions.
    """

    api_path = "/api/v4"
    variable = "GITLAB_TOKEN"

    def __init__(self, project):
        super().__init__(project)
        self.bots = set()
        self.discussions = {}
        self.issue_notes = {}
        self._users = []

    def answer(self, request):
        url = urlsplit(request.path)
        path, query = url.path.removeprefix(self.api_path), dict(parse_qsl(url.query))
        if request.method != "GET":
            return 403, {"error": "insufficient_scope"}, {}
        if user := re.fullmatch(r"/users/(\d+)", path):
            name = self._users[int(user[1])]
            return 200, self._user(name) | {"bot": name in self.bots}, {}
        if issue := re.fullmatch(r"/projects/1/issues/(\d+)/notes", path):
            return _page(self.issue_notes.get(int(issue[1]), []), query)
        project = f"/projects/{quote(self.project.name, safe='')}"
        found = (
            self._find(path.split("/")[3:], query) if f"{path}/".startswith(f"{project}/") else None
        )
        if found is None:
            return NOT_FOUND
        return _page(found, query) if isinstance(found, list) else (200, found, {})

    def _find(self, parts, query):
        pulls, name = self.project.pulls, self.project.name
        match parts:
            case []:
                return {"path_with_namespace": name, "http_url_to_repo": f"{self.url}/{name}.git"}
            case ["repository", "commits", commit, "statuses"]:
                fields = ("name", "status", "description", "finished_at")
                return [dict(zip(fields, (*c, None), strict=True)) for c in self._checks(commit)]
            case ["languages"]:
                return {"Shell": 8.5, "Python": 91.5}
            case ["merge_requests"]:
                listed = [_summary(pull, self._user(pull.author)) for pull in pulls.values()]
                listed = [node for node in listed if query.get("state") in (None, node["state"])]
                order = query.get("order_by", "created_at")
                return sorted(listed, key=lambda n: n[order], reverse=query.get("sort") != "asc")
            case ["merge_requests", number, *rest] if int(number) in pulls:
                return self._about(pulls[int(number)], rest)

    def _about(self, pull, parts):
        match parts:
            case []:
                refs = {"base_sha": pull.base, "start_sha": pull.base, "head_sha": pull.head}
                return _summary(pull, self._user(pull.author)) | {"diff_refs": refs}
            case ["versions"]:
                return [_version(*numbered) for numbered in enumerate(pull.versions)][::-1]
            case ["closes_issues"]:
                own = {"project_id": 1, "created_at": pull.created}
                return [own | {"iid": n, "title": t, "description": b} for n, t, b in pull.issues]
            case ["discussions"]:
                return self.discussions.get(pull.number) or self._discussions(pull)

    def _user(self, name):
        name = name or "ghost"
        if name not in self._users:
            self._users.append(name)
        return {"id": self._users.index(name), "username": name, "state": "active"}

    def _note(self, by, text, time, **fields):
        note = {"author": self._user(by), "body": text, "created_at": time, "system": False}
        return note | fields

    def _discussions(self, pull):
        lists = [[self._note(pull.author, "added 1 commit", pull.created, system=True)]]
        lists += [[self._note(r["by"], r["text"], r["time"])] for r in pull.reviews]
        for comment in pull.comments:
            (created, _), (updated, text) = comment["texts"][0], comment["texts"][-1]
            lists.append([self._note(comment["by"], text, created, updated_at=updated)])
        for thread in pull.threads:
            fields = {"type": "DiffNote", "commit_id": None, "resolved": thread.resolved}
            fields["position"] = _position(pull, thread)
            notes = [self._note(by, text, thread.time, **fields) for by, text in thread.posts]
            if thread.commit != pull.head:
                changed = "changed this line in version 2 of the diff"
                notes.append(self._note(pull.author, changed, pull.updated, system=True))
            lists.append(notes)
        return [{"id": str(index), "notes": notes} for index, notes in enumerate(lists)]


def _summary(pull, author):
    return {
        "iid": pull.number,
        "title": pull.title,
        "description": pull.body or None,
        "state": "merged" if pull.merged else "opened",
        "author": author,
        "created_at": pull.created,
        "updated_at": pull.updated,
        "merged_at": pull.merged,
        "sha": pull.head,
        "user_notes_count": len(pull.reviews) + sum(len(t.posts) for t in pull.threads),
    }


def _version(index, version):
    return {
        "id": index + 100,
        "head_commit_sha": version["head"],
        "base_commit_sha": version["base"],
        "start_commit_sha": version["base"],
        "created_at": version["time"],
    }


def _position(pull, thread):
    head = thread.extra.get("head_sha", thread.commit)
    base = next((v["base"] for v in pull.versions if v["head"] == head), pull.base)
    key = "old_line" if thread.old_side else "new_line"
    span = {"start": {key: thread.start}, "end": {key: thread.line}}
    return {
        "base_sha": base,
        "start_sha": base,
        "head_sha": head,
        "old_path": thread.file,
        "new_path": thread.file,
        "position_type": "text" if thread.line else "file",
        "old_line": None,
        "new_line": None,
        key: thread.line,
        "line_range": span if thread.start else None,
    } | thread.extra


def _page(items, query):
    size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
    following = page + 1 if page * size < len(items) else ""
    return 200, items[(page - 1) * size : page * size], {"X-Next-Page": following}
