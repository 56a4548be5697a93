"""A made-up project with PRs, and what the mock GitHub and GitLab share: HTTP and git."""

import base64
import json
import os
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.loopback import Request
from tests.support.repos import Repo

TOKEN = "made-up-forge-token"


@dataclass
class Thread:
    """`posts` are pairs of login and text. `extra` overrides fields of the forge's answer."""

    commit: str
    file: str
    line: int | None
    posts: list
    time: str
    start: int | None = None
    old_side: bool = False
    resolved: bool = False
    extra: dict = field(default_factory=dict)


class Pull:
    """A merged PR. Threads and reviews go on the head of the moment."""

    def __init__(self, project, base, title="Change", body="", author="ann", issues=()):
        self.project, self.title, self.body, self.author = project, title, body, author
        self.issues = issues  # number, title and body of each, and optionally more of its fields
        self.number = len(project.pulls) + 1
        self.base = self.head = base
        self.created = self.merged = self.updated = project.tick()
        self.versions, self.threads, self.reviews = [], [], []
        self.comments, self.thumbs = [], []
        project.pulls[self.number] = self

    def push(self, files, message="Change", onto=None):
        """Add a commit; with `onto`, force-push one on top of that commit instead."""
        repo = self.project.repo
        repo.git("checkout", "-q", "--detach", onto or self.head)
        self.set_head(repo.commit(files, message, date=self.project.tick()))
        if onto:
            self.base = repo.git("merge-base", "main", self.head)
            self.versions[-1]["base"] = self.base
        for kind in ("pull", "merge-requests"):
            repo.git("update-ref", f"refs/{kind}/{self.number}/head", self.head)
        repo.git("checkout", "-q", "main")
        return self.head

    def set_head(self, commit):
        self.head = commit
        self.merged = self.updated = self.project.tick()
        self.versions.append({"head": commit, "base": self.base, "time": self.updated})

    def thread(self, file, line, text, by="rita", replies=(), **options):
        commit = options.pop("commit", self.head)
        self.merged = self.updated = self.project.tick()
        thread = Thread(commit, file, line, [(by, text), *replies], self.updated, **options)
        self.threads.append(thread)
        return thread

    def review(self, text, by, state="COMMENTED"):
        review = {"by": by, "text": text, "state": state, "commit": self.head}
        self.reviews.append(review | {"time": self.project.tick()})

    def comment(self, text, by):
        """Write in the conversation. The comment's `texts` are pairs of time and text."""
        self.comments.append(comment := {"by": by, "texts": []})
        self.edit(comment, text)
        return comment

    def edit(self, comment, text):
        comment["texts"].append((self.project.tick(), text))

    def thumbs_up(self, by):
        self.thumbs.append({"user": {"login": by}, "createdAt": self.project.tick()})


class Project:
    """A real repository at `root/name`, so `root` also serves as `--repos`."""

    def __init__(self, root, files, name="acme/shop"):
        self.root, self.name = root, name
        self.now = datetime(2026, 6, 1, 12, tzinfo=UTC)
        self.pulls = {}
        self.repo = Repo(root / name)
        self.repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.main = self.repo.commit(files, "Start")

    def tick(self, **time):
        self.now += timedelta(**time or {"minutes": 1})
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def commit(self, files):
        """Move the main branch on."""
        self.main = self.repo.commit(files, "Elsewhere", date=self.tick())
        return self.main

    def pull(self, files, message=None, **options):
        pull = Pull(self, self.main, **options)
        pull.push(files, message or pull.title)
        return pull

    def copy(self, pull):
        """Another PR with the same commits and threads, made without git."""
        twin = Pull(self, pull.base)
        twin.head, twin.versions, twin.threads = pull.head, pull.versions, list(pull.threads)
        return twin


class Forge:
    """Serves the API and git on loopback, to holders of the token only.

    `requests` holds the API's requests. `interfere(request)` may answer one in the API's place,
    with a status, a body and headers.
    """

    api_path = variable = None

    def __init__(self, project):
        self.project = project
        self.requests, self.git_requests = [], []
        self.interfere = lambda request: None
        self.git_down = False
        self.checks = {}  # by commit: the name, state and words of each
        self.env = {self.variable: TOKEN}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self._respond))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + self.api_path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        raise NotImplementedError

    def _checks(self, commit):
        return self.checks.get(commit, [])

    def _respond(self, method, path, headers, data):
        if path.startswith(f"/{self.project.name}.git/"):
            return self._git(method, path, headers, data)
        self.requests.append(request := Request(method, path, headers, data.decode()))
        if not path.startswith(self.api_path):
            return 404, {"message": "Not Found"}, {}
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        return self.interfere(request) or self.answer(request)

    def _git(self, method, path, headers, data):
        self.git_requests.append(path)
        basic = headers.get("Authorization", "").removeprefix("Basic ")
        if self.git_down or not base64.b64decode(basic).decode().endswith(f":{TOKEN}"):
            return 503 if self.git_down else 403, b"", {}
        url = urlsplit(path)
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.project.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": method,
            "PATH_INFO": url.path.replace(".git/", "/.git/", 1),
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=data, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), body, fields


def _handler(respond):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, headers = respond(self.command, self.path, self.headers, data)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(OSError):
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = serve

        def log_message(self, *_):
            pass

    return Handler
