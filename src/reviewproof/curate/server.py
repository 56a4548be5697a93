"""The page and its JSON calls, on loopback.

A call can run code, so it needs the token, and must come from our own page. The token travels in
the address's fragment and then in a header; a cookie would go to every other port of this host.
"""

import hmac
import logging
import secrets
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from pydantic_core import to_json

from reviewproof.curate.actions import Actions, Call, Conflict
from reviewproof.util.errors import InputError, ReviewproofError, SetupError
from reviewproof.util.files import parse_json, validate
from reviewproof.util.secrets import redact

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 4 * 2**20
_SHARED, _OWN = files("reviewproof.report") / "page", files("reviewproof.curate") / "page"
_SCRIPTS = ("calls", "list", "editor", "unsaved", "details", "actions", "keys")
_FILES = {
    "/": ("text/html", [_OWN / "page.html"]),
    "/page.css": ("text/css", [_SHARED / "base.css", _OWN / "page.css"]),
    "/codemirror.js": ("text/javascript", [_OWN / "codemirror.js"]),
    "/page.js": (
        "text/javascript",
        [_SHARED / "dom.js", _SHARED / "text.js", *(_OWN / f"{name}.js" for name in _SCRIPTS)],
    ),
}
_HEADERS = {
    # CodeMirror writes its own styles into the page.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class CurateServer(ThreadingHTTPServer):
    """The page's HTTP server. Open `url` in a browser while `serve_forever` runs."""

    def __init__(self, actions: Actions, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise SetupError(f"can't listen on port {port} ({error}); choose another") from error
        self.actions = actions
        self.token = secrets.token_urlsafe(24)
        self.hosts = {f"{host}:{self.server_port}" for host in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_port}/#{self.token}"


class _Handler(BaseHTTPRequestHandler):
    server: CurateServer
    timeout = 30

    def do_GET(self) -> None:
        if self.headers["Host"] not in self.server.hosts:
            self._refuse(403, "Wrong host.")
        elif (path := self.path.partition("?")[0]) not in _FILES:
            self._refuse(404, "There is no such page.")
        else:
            kind, parts = _FILES[path]
            self._send(200, b"\n".join(part.read_bytes() for part in parts), kind)

    def do_POST(self) -> None:
        host, length = self.headers["Host"], self.headers.get("Content-Length", "")
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if host not in self.server.hosts or self.headers["Origin"] != f"http://{host}":
            self._refuse(403, "Calls must come from the page itself.")
        elif not hmac.compare_digest(given, f"Bearer {self.server.token}".encode()):
            self._refuse(401, "Open the whole address that `reviewproof curate` printed.")
        elif self.path != "/api":
            self._refuse(404, "There is no such page.")
        elif not length.isdecimal() or len(length) > 9 or int(length) > MAX_REQUEST_BYTES:
            self._refuse(413, f"A call may have up to {MAX_REQUEST_BYTES // 2**20} MB.")
        else:
            self._answer(self.rfile.read(int(length)).decode(errors="replace"))

    def _answer(self, body: str) -> None:
        try:
            result = self._perform(parse_json(body, "the call"))
        except Conflict as error:
            self._refuse(409, str(error))
        except InputError as error:
            self._refuse(400, str(error))
        except (ReviewproofError, OSError) as error:
            self._refuse(500, str(error))
        except Exception:
            log.exception("this is a bug in reviewproof")
            self._refuse(500, "This is a bug in reviewproof; the terminal has the details.")
        else:
            self._send(200, to_json(result), "application/json")

    def _perform(self, call: object) -> object:
        if call == {"action": "list"}:
            return self.server.actions.rows()
        return self.server.actions.perform(validate(Call, call, "the call"))

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, to_json({"error": redact(message)}), "application/json")

    def _send(self, status: int, body: bytes, kind: str) -> None:
        about = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (_HEADERS | about).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        log.debug(format, *args)
