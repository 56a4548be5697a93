"""An empty repository on a mock GitHub or GitLab, which takes real pushes and has scripted bots.

As on the real forges, a PR has a ref that follows its branch while it is open, stays once it is
closed, and can't be pushed to. GitHub's REST requests are checked against its published schema.
"""

import json
import re
import subprocess
import threading
from datetime import UTC, datetime
from functools import cache
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema
import pytest

from tests.support.forge import Project, Pull
from tests.support.github import SCHEMA, GitHub
from tests.support.gitlab import GitLab

NAME = "acme/mirror"
NOT_FOUND = 404, {"message": "Not Found"}, {}


class EmptyProject(Project):
    def __init__(self, root):
        self.root, self.name, self.pulls = root, NAME, {}
        self.now = datetime(2026, 6, 1, 12, tzinfo=UTC)
        (path := root / NAME / ".git").mkdir(parents=True)
        self.git("init", "-q", "--bare", "-b", "main", "--template=")
        settings = "[http]\nreceivepack = true\n[receive]\nautogc = false\nfsckObjects = true\n"
        settings += "hideRefs = refs/pull\nhideRefs = refs/merge-requests\n"
        with (path / "config").open("a") as config:
            config.write(settings)

    def git(self, *arguments):
        argv = ["git", "--git-dir", self.root / NAME / ".git", *arguments]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()

    def refs(self):
        """Read from the files, since nothing packs them and git is slow to start."""
        top = self.root / NAME / ".git"
        files = (f for f in (top / "refs").rglob("*") if f.is_file() and f.suffix != ".lock")
        return {str(file.relative_to(top)): file.read_text().strip() for file in files}

    def set_ref(self, ref, commit):
        (path := self.root / NAME / ".git" / ref).parent.mkdir(parents=True, exist_ok=True)
        (lock := path.with_suffix(".lock")).write_text(f"{commit}\n")
        lock.rename(path)


class Mirror:
    """`scripts[cue]` is a bot: a generator that takes the PR, and goes one step at each reading.

    A cue is a comment, a login whose review is requested, or "opened". `written(kind, pull)` is
    called after each write, before its answer. `public` holds other repositories' commits.
    """

    def __init__(self, root):
        super().__init__(EmptyProject(root))
        self.scripts, self.public, self.settings = {}, {}, {}
        self.visibility = "private"
        self.writes, self.violations = [], []
        self.written = lambda kind, pull: None
        self._lock = threading.RLock()

    @property
    def pulls(self):
        return list(self.project.pulls.values())

    @property
    def options(self):
        times = {"poll_seconds": 0.01, "quiet_seconds": 0.01, "write_seconds": 0}
        return {"mirror": NAME, "api_url": self.api_url, **times}

    def check_tidy(self):
        """No PR is open, and no ref leads to a case's code."""
        assert not self.violations
        assert not [pull.number for pull in self.pulls if pull.is_open]
        assert [ref for ref in self.project.refs() if "/heads/" in ref] == ["refs/heads/main"]
        assert self.project.git("log", "--all", "--format=", "--name-only") == "README.md"

    def _respond(self, method, path, headers, data):
        with self._lock:
            answer = super()._respond(method, path, headers, data)
            if path.endswith("/git-receive-pack"):
                refs = self.project.refs()
                for pull in (pull for pull in self.pulls if pull.is_open):
                    pull.head = refs.get(f"refs/heads/{pull.branch}", pull.head)
                    self.project.set_ref(f"refs/{self.pull_refs}/{pull.number}/head", pull.head)
                self._wrote("push", None)
            return answer

    def _wrote(self, kind, pull):
        self.writes.append(kind)
        self.written(kind, pull)

    def _cue(self, cue, pull):
        if cue in self.scripts:
            pull.running.append(iter(self.scripts[cue](pull) or ()))

    def _step(self, pull):
        for script in pull.running:
            next(script, None)

    def _open(self, branch, target, title, text):
        refs = self.project.refs()
        assert not any(pull.is_open and pull.branch == branch for pull in self.pulls)
        assert len(title) <= 255 and len(text) <= 65_536
        pull = Pull(self.project, refs[f"refs/heads/{target}"], title, text, "me")
        pull.set_head(head := refs[f"refs/heads/{branch}"])
        pull.merged, pull.is_open, pull.branch, pull.reviewed = None, True, branch, head
        pull.running, pull.checks = [], {}  # a check is its state and its words, by name
        self.project.set_ref(f"refs/{self.pull_refs}/{pull.number}/head", head)
        self._cue("opened", pull)
        self._wrote("open", pull)
        return pull

    def _comment(self, pull, text):
        pull.comment(text, "me")
        self._cue(text, pull)
        self._wrote("comment", pull)

    def _request(self, pull, login):
        self._cue(login, pull)
        self._wrote("request", pull)

    def _set_open(self, pull, is_open):
        pull.is_open = is_open
        self._wrote("reopen" if is_open else "close", pull)

    def _checks(self, commit):
        return [(n, *c) for p in self.pulls if p.reviewed == commit for n, c in p.checks.items()]


@cache
def _rest_schema():
    if not (path := SCHEMA.with_name("api.github.com.json")).exists():
        pytest.skip("needs GitHub's REST schema: run .ci/install-forge.sh")
    whole = json.loads(path.read_text())
    paths = {p: v for p, v in whole["paths"].items() if p.startswith("/repos/{owner}/{repo}")}
    patterns = [(re.compile(re.sub(r"\{[^}]+\}", "[^/]+", p)), v) for p, v in paths.items()]
    return patterns, whole["components"]


def _resolved(node):
    if "$ref" not in node:
        return node
    *_, group, name = node["$ref"].split("/")
    return _rest_schema()[1][group][name]


def _operation(method, path, query, body):
    """The schema's entry for a request. Raises unless the request is in every way as it says."""
    matching = (v for pattern, v in _rest_schema()[0] if pattern.fullmatch(path))
    operation = next(v[method.lower()] for v in matching if method.lower() in v)
    known = {p["name"]: p["schema"] for p in map(_resolved, operation["parameters"])}
    for name, value in query.items():
        assert value in known[name].get("enum", [value])
    if method != "GET":
        shape = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.Draft4Validator(shape | {"additionalProperties": False}).validate(body)
    return operation


def _check_fields(value, shape):
    """The mock's answers are short, but hold no field that GitHub's lack."""
    shape = _resolved(shape)
    if isinstance(value, list):
        for item in value[:1]:
            _check_fields(item, shape["items"])
    for name, inner in value.items() if isinstance(value, dict) else ():
        _check_fields(inner, shape["properties"][name])


class GitHubMirror(Mirror, GitHub):
    """It has the addresses of GitHub Enterprise Server."""

    api_path, pull_refs = "/api", "pull"

    def __init__(self, root):
        _rest_schema()
        super().__init__(root)
        self.api_url += "/graphql"

    def answer(self, request):
        if request.path == "/api/graphql":
            if number := request.json["variables"].get("number"):
                self._step(self.project.pulls[number])
            return super().answer(request)
        url = urlsplit(request.path)
        path, body = url.path.removeprefix("/api/v3"), request.text and request.json
        try:
            assert path != url.path
            operation = _operation(request.method, path, dict(parse_qsl(url.query)), body)
            _, _, owner, name, *rest = path.split("/")
            if (found := self._rest(request.method, f"{owner}/{name}", rest, body)) is None:
                return NOT_FOUND
            status = 201 if request.method == "POST" else 200
            content = _resolved(operation["responses"][str(status)])["content"]
            _check_fields(found, content["application/json"]["schema"])
        except Exception as error:
            self.violations.append((request.method, request.path, error))
            return 422, {"message": repr(error)}, {}
        return status, found, {}

    def _rest(self, method, repo, rest, body):
        if repo == NAME:
            return self._reading(rest) if method == "GET" else self._writing(rest, body)
        assert method == "GET"
        if repo in self.public and (not rest or rest[-1] in self.public[repo]):
            return {"sha": rest[-1]} if rest else {"visibility": "public"}
        return None

    def _reading(self, rest):
        match rest:
            case []:
                url = f"{self.url}/{NAME}.git"
                return {"full_name": NAME, "clone_url": url, "visibility": self.visibility}
            case ["pulls"]:
                return [_listed(pull) for pull in self.pulls if pull.is_open]
            case ["pulls", number]:
                return {"number": int(number)}

    def _writing(self, rest, body):
        pull = self.project.pulls[int(rest[1])] if rest[1:] else None
        match rest:
            case ["pulls"]:
                pull = self._open(body["head"], body["base"], body["title"], body["body"])
            case ["pulls", _]:
                self._set_open(pull, body["state"] == "open")
            case ["pulls", _, "requested_reviewers"]:
                self._request(pull, *body["reviewers"])
            case ["issues", _, "comments"]:
                self._comment(pull, body["body"])
                return {"body": body["body"]}
        return {"number": pull.number}


def _listed(pull):
    own = {"repo": {"id": 1}}
    return {"number": pull.number, "head": {"ref": pull.branch, **own}, "base": own}


class GitLabMirror(Mirror, GitLab):
    """`settings` replaces fields of the project."""

    pull_refs = "merge-requests"

    def answer(self, request):
        url = urlsplit(request.path)
        _, top, *parts = map(unquote, url.path.removeprefix(self.api_path).split("/"))
        if top == "users" and not parts:
            return 200, [self._user(dict(parse_qsl(url.query))["username"])], {}
        if request.method != "GET":
            assert parts[:2] == [NAME, "merge_requests"]
            return 200, {"iid": self._writing(request.method, parts[2:], request.json).number}, {}
        if top == "projects" and parts[0] in self.public:
            is_there = not parts[1:] or parts[-1] in self.public[parts[0]]
            found = {"visibility": "public", "repository_access_level": "enabled"}
            return (200, found, {}) if is_there else NOT_FOUND
        return super().answer(request)

    def _find(self, parts, query):
        match parts:
            case []:
                about = {"visibility": self.visibility, "builds_access_level": "enabled"}
                return super()._find(parts, query) | about | self.settings
            case ["merge_requests"]:
                own = {"source_project_id": 1, "target_project_id": 1}
                pulls = [pull for pull in self.pulls if pull.is_open]
                return [{"iid": p.number, "source_branch": p.branch, **own} for p in pulls]
            case ["merge_requests", number]:
                self._step(self.project.pulls[int(number)])
        return super()._find(parts, query)

    def _writing(self, method, rest, body):
        pull = self.project.pulls[int(rest[0])] if rest else None
        match method, rest, body:
            case "POST", [], {"source_branch": branch, "target_branch": target}:
                return self._open(branch, target, body["title"], body["description"])
            case "POST", [_, "notes"], {"body": text}:
                self._comment(pull, text)
            case "PUT", [_], {"state_event": "close" | "reopen" as event}:
                self._set_open(pull, event == "reopen")
            case "PUT", [_], {"reviewer_ids": [user]}:
                self._request(pull, self._users[user])
            case _:
                self.violations.append((method, rest, body))
        return pull
