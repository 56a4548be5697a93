"""A scripted model on loopback, for code that uses `reviewproof.llm`.

    with ModelServer({"verdict": "yes"}, "not JSON", Status(401)) as server:
        model = open_model(server.spec(), services)

It speaks the protocol of each provider, going by the path. Replies are played in order and the
last is repeated. A reply is text, a dict (sent as JSON text), one of the classes below, or a
function from `Asked` to any of these.
"""

import json
import ssl
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_wire import Said, protocol_at

KEY = "dummy-key-0123456789abcdef"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
DOLLARS = 0.0035  # one call of gpt-4o, the default model of `ModelServer.spec`


def Truncated(text):
    return Said(text, ended="truncated")


def Refused():
    return Said(ended="refused")


def Call(tool, **arguments):
    return Said(calls=[(tool, json.dumps(arguments))])


@dataclass
class Status:
    """An HTTP error. By default it asks for a retry after a millisecond."""

    code: int
    message: str = "scripted error"
    kind: str = "api_error"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


@dataclass
class Raw:
    """A body that is sent as it is, with status 200."""

    body: str
    content_type: str = "application/json"


@dataclass
class Broken:
    """An answer that stops halfway: with an error event, a cut connection, or a clean close."""

    said: Said
    how: str = "cut"


class Hang:
    """No answer until the server closes."""


@dataclass
class Asked:
    path: str
    headers: object
    json: dict

    @property
    def model(self):
        return self.json["model"]

    @property
    def messages(self):
        """The text of each turn, the system prompt first."""
        system = self.json.get("system") or self.json.get("instructions")
        turns = self.json.get("messages") or self.json["input"]
        return [_text(turn) for turn in [*([system] if system else []), *turns]]

    @property
    def text(self):
        return "\n".join(self.messages)

    @property
    def key(self):
        names = ("x-api-key", "x-goog-api-key", "Authorization")
        return next(filter(None, map(self.headers.get, names))).removeprefix("Bearer ")


def _text(content):
    if isinstance(content, dict):
        return _text(content.get("content") or content.get("text") or content.get("output"))
    return "\n".join(map(_text, content)) if isinstance(content, list) else content or ""


class ModelServer:
    """`requests` holds what it was asked. With `key`, any other key gets a 401 that echoes it."""

    def __init__(self, *replies, key=None):
        self.requests = []
        self._replies = list(replies)
        self._key = key
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self._respond))
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def spec(self, model="gpt-4o"):
        """A model spec that needs no key. A `claude` model uses Anthropic's protocol."""
        return f"{'anthropic' if model.startswith('claude') else 'openai'}:{model}@{self.url}"

    def use_tls(self, folder):
        """Speak HTTPS from now on. Returns the made-up certificate, for a client to trust."""
        certificate, key = folder / "certificate.pem", folder / "key.pem"
        if self.url.startswith("https"):
            return certificate
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        names = "-subj /CN=loopback -addext subjectAltName=IP:127.0.0.1"
        argv = [*f"{request} {names}".split(), "-keyout", key, "-out", certificate]
        subprocess.run(argv, check=True, capture_output=True)
        context, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self._server.get_request
        context.load_cert_chain(certificate, key)

        def secured():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        self._server.get_request = secured
        self.url = self.url.replace("http:", "https:")
        return certificate

    def script(self, *replies):
        """Replace the replies that are still to come."""
        self._replies = list(replies)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, asked):
        with self._lock:
            self.requests.append(asked)
            serial = len(self.requests)
            if self._key and asked.key != self._key:
                reply = Status(401, f"Incorrect API key: {asked.key}", "authentication_error")
            else:
                reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, Hang):
            self._closing.wait()
            reply = Status(500)
        if isinstance(reply, Status):
            error = {"type": reply.kind, "code": reply.kind, "message": reply.message}
            headers = {"Content-Type": "application/json", **reply.headers}
            return reply.code, headers, json.dumps({"type": "error", "error": error})
        if isinstance(reply, Raw):
            return 200, {"Content-Type": reply.content_type}, reply.body
        how, reply = (reply.how, reply.said) if isinstance(reply, Broken) else (None, reply)
        if not isinstance(reply, Said):
            reply = Said(reply if isinstance(reply, str) else json.dumps(reply))
        body = protocol_at(asked.path)(reply, asked.json, serial, (INPUT_TOKENS, OUTPUT_TOKENS))
        kinds = {str: "text/event-stream", bytes: "application/vnd.amazon.eventstream"}
        headers = {"Content-Type": kinds.get(type(body), "application/json")}
        body = _encoded(json.dumps(body) if isinstance(body, dict) else body)
        if how == "cut":
            headers["Content-Length"] = len(body)
        if how:
            body = body[:-9].partition(b"event: content_block_stop")[0].partition(b"BlockStop")[0]
        if how == "error":
            error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
            body += f"event: error\ndata: {json.dumps(error)}\n\n".encode()
        return 200, headers, body


def _encoded(body):
    return body.encode() if isinstance(body, str) else body


def _handler(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, headers, body = respond(Asked(self.path.partition("?")[0], self.headers, sent))
            with suppress(OSError):
                self.send_response(status)
                for name, value in {"Content-Length": len(_encoded(body)), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(_encoded(body))

        def log_message(self, *_):
            pass

    return Handler
