"""A team's folder as release 770c275 left it, and the commands that filled it.

All of it is made up. `bench` was mined from a mock forge, given labels, two oracles and imported
reviews, and then went through `Team.work`. Only the command line and files are used here.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).parent
PAID = ("build/*", "review", "fix", "answer")


class Team:
    """A copy of the folder, with its repository."""

    def __init__(self, folder):
        self.folder = shutil.copytree(HERE / "team", folder / "team")
        self.bench = self.folder / "bench"
        self._calls = folder / "calls"
        self._calls.touch()
        self._env = {"MODEL_CALLS": str(self._calls), "TEAM": "checkout-team"}
        self._env["REVIEWPROOF_CACHE"] = str(folder / "cache")
        clone = ["git", "clone", "-q", "--mirror", "shop.bundle", "repos/acme/shop"]
        subprocess.run(clone, cwd=self.folder, check=True)

    @property
    def calls(self):
        """A line for each call of a model."""
        return self._calls.read_text().splitlines()

    def __call__(self, *arguments):
        with _model_server(self._calls) as proxy:
            env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
            done = subprocess.run(
                [sys.executable, "-m", "reviewproof", *arguments],
                cwd=self.folder,
                env=env | self._env | {"http_proxy": proxy},
                capture_output=True,
                text=True,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json"))

    def work(self):
        """Every command that pays for something."""
        self("build", "bench")
        self("run", "bench", "--controls", "all", "--harm", "--attribute")
        self("score", "bench")
        self("advise", "bench", "served", "--model", "scripted")

    def forget_what_was_built(self):
        """Remove what `build` made from its answers, so that it needs them again."""
        (case,) = self.bench.glob("cases/*-3@*")
        shutil.rmtree(case / "oracles")
        (case / "environment.toml").unlink()
        for path in self.bench.glob("cases/*/case.json"):
            fields = json.loads(path.read_text()).items()
            path.write_text(json.dumps({key: v for key, v in fields if key != "labels"}))

    def forget_results(self):
        """Remove every result but the imported reviews."""
        shutil.rmtree(self.bench / "advice")
        for path in self.bench.glob("results/*/*"):
            if path.is_file():
                path.unlink()
            elif path.name != "imported":
                shutil.rmtree(path)

    def keys(self):
        """The keys of the paid steps on disk, by their folder."""
        found = {}
        for pattern in (*(f"results/*/{step}" for step in PAID), "advice/*"):
            for path in sorted(self.bench.glob(f"{pattern}/*.json")):
                folder = path.parent.relative_to(self.bench).as_posix()
                found.setdefault(folder, []).append(path.stem)
        return found


@contextmanager
def _model_server(calls):
    """Answers for `model.invalid` as its proxy, which keeps the port out of the keys."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with calls.open("a") as file:
                print(self.path, file=file)
            body = json.dumps(_answer(self.path, sent)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _answer(path, sent):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    if path.endswith("/embeddings"):
        data = [{"index": i, "embedding": [len(t), 20]} for i, t in enumerate(sent["input"])]
        return {"data": data, "usage": usage}
    message = {"role": "assistant", "content": '{"findings": []}'}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": sent["model"]}
    return about | {"choices": [choice], "usage": usage}
