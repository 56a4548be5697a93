"""A Python package index on loopback: the installed pytest, and made-up packages with dates."""

import io
import json
import threading
import zipfile
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution

_WHEEL = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# A build backend for projects that describe themselves in pyproject.toml. Like real ones, it
# leaves a generated file in the checkout.
BACKEND = f"""
import os, tomllib, zipfile

def build_wheel(folder, *_, **__):
    project = tomllib.load(open("pyproject.toml", "rb"))["project"]
    open("generated.txt", "w").write("built")
    stem = project["name"] + "-1.0"
    metadata = "Metadata-Version: 2.1\\nName: %s\\nVersion: 1.0\\n" % project["name"]
    metadata += "".join("Requires-Dist: %s\\n" % r for r in project.get("dependencies", []))
    with zipfile.ZipFile(f"{{folder}}/{{stem}}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("project.pth", os.getcwd())
        wheel.writestr(stem + ".dist-info/METADATA", metadata)
        wheel.writestr(stem + ".dist-info/WHEEL", {_WHEEL!r})
        wheel.writestr(stem + ".dist-info/RECORD", "")
    return stem + "-py3-none-any.whl"

build_editable = build_wheel
"""


def _zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@cache
def _repacked(name):
    installed = distribution(name)
    kept = [f for f in installed.files if f.parts[0] != ".." and f.suffix != ".pyc"]
    files = {str(f): f.read_binary() for f in kept if f.name not in ("INSTALLER", "REQUESTED")}
    files |= {path: "" for path in files if path.endswith("/RECORD")}
    return installed.version, _zip(files)


class PackageIndex:
    """While `down` is set, it answers 503. `refusal` is another status, and `login` a header."""

    def __init__(self, *, with_tools=True):
        self.releases = {}
        self.files = {}
        self.requests = []
        self.down = False
        self.refusal = self.login = None
        if with_tools:
            self._add_tools()
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = index._answer(self.path)
                if index.login and self.headers["Authorization"] != index.login:
                    status, body = 401, b""
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body if self.command == "GET" else b"")

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/simple"

    def _add_tools(self):
        for name in ("pytest", "iniconfig", "packaging", "pluggy", "pygments"):
            self.add_file(name, *_repacked(name), "2022-01-01")
        self.add("pytest", "3.0", "2017-01-01")
        self.add("setuptools", "40.0", "2019-01-01", {"pkg_resources.py": ""})
        self.add("wheel", "0.30", "2019-01-01")
        self.add("hatchling", "1.0", "2019-01-01", {"hatchling.py": BACKEND})

    def forget_dates(self):
        for releases in self.releases.values():
            for release in releases:
                del release["upload-time"]

    def add(self, name, version, day, files=None):
        about = f"{name}-{version}.dist-info"
        metadata = {
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{about}/WHEEL": _WHEEL,
            f"{about}/RECORD": "",
        }
        content = files or {f"{name}.py": f"VERSION = {version!r}\n"}
        self.add_file(name, version, _zip(content | metadata), day)

    def add_file(self, name, version, content, day):
        filename = f"{name}-{version}-py3-none-any.whl"
        self.files[filename] = content
        release = {"filename": filename, "url": f"/files/{filename}", "hashes": {}}
        self.releases.setdefault(name, []).append(release | {"upload-time": f"{day}T12:00:00Z"})

    def _answer(self, path):
        self.requests.append(path)
        name = path.strip("/").rpartition("/")[2]
        if self.down or self.refusal:
            return self.refusal or 503, b""
        if name in self.releases:
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": self.releases[name]}
            return 200, json.dumps(page).encode()
        return (200, self.files[name]) if name in self.files else (404, b"")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
