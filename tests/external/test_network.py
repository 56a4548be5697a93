"""The proxy and the forwarder. Every server here is on loopback and belongs to the test."""

import socket
import sys
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.sandbox.network.endpoints import endpoints_of
from reviewproof.sandbox.network.proxy import MAX_CONNECTIONS, MAX_HEAD_BYTES, Proxy
from reviewproof.sandbox.network.run import Access, Endpoint, parse_endpoints
from reviewproof.util.errors import InputError
from tests.support.loopback import Loopback
from tests.support.tools import failure, make

PROBE = """
import json, sys, urllib.request as web

def reaches(opener, url):
    try:
        return opener.open(url, timeout=20).status == 200
    except OSError:
        return False

proxied, direct = web.build_opener(), web.build_opener(web.ProxyHandler({}))
seen = [f"{reaches(proxied, url)} {reaches(direct, url)}" for url in sys.argv[1:]]
print(json.dumps({"findings": [{"message": text} for text in seen]}))
"""


@pytest.fixture
def servers():
    with Loopback() as allowed, Loopback() as other:
        yield allowed, other


def probe(shop, task, urls, **options):
    """For each URL, whether it was reached through the proxy and without it."""
    (shop.folder / "probe.py").write_text(PROBE)
    text = f"cmd:{sys.executable} probe.py {' '.join(urls)}"
    return [finding.message for finding in make("reviewer", shop, text, **options).review(task)]


def exchange(proxy, request):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(20)
        client.connect(str(proxy.socket))
        client.sendall(request.encode())
        with client.makefile("rb") as answer:
            return answer.read().decode()


def proxy_for(*entries):
    return Proxy(Access(parse_endpoints(entries, "test")))


@pytest.mark.usefixtures("sandbox")
class TestInTheSandbox:
    def test_a_tool_reaches_the_allowed_server_and_not_a_second(self, shop, servers):
        allowed, other = servers
        task = shop.task()
        urls = [allowed.url, f"http://localhost:{allowed.port}", other.url]
        seen = probe(shop, task, urls, model_base_url=f"{allowed.url}/v1")
        assert seen == ["True True", "True True", "False False"]
        assert other.requests == []
        assert task.journal.notes == [f"network access refused: 127.0.0.1:{other.port}"]

    def test_with_nothing_allowed_there_is_no_network(self, shop, servers):
        assert probe(shop, shop.task(), [servers[0].url]) == ["False False"]

    def test_an_allowed_host_that_is_down_is_not_the_tools_fault(self, shop):
        with Loopback() as stopped:
            pass
        code = f"import urllib.request as web; web.urlopen('{stopped.url}')"
        reviewer = make("reviewer", shop, f'cmd:{sys.executable} -c "{code}"', allow=stopped.url)
        assert failure(reviewer.review, shop.task()) == ("unreachable", "provider")

    def test_the_forwarder_leaves_the_exit_code_and_time_limit_alone(self, shop, servers):
        for text, kind in (("sleep 0 & wait; exit 3", "crash"), ("sleep 60", "timeout")):
            seconds = 0.5 if kind == "timeout" else 60
            reviewer = make("reviewer", shop, f"cmd:{text}", allow=servers[0].url, timeout=seconds)
            assert failure(reviewer.review, shop.task()) == (kind, "reviewer")


def test_a_tunnel_carries_bytes_untouched(servers, model_host):
    allowed, _ = servers
    body = "x" * 3_000_000
    inner = f"POST /in HTTP/1.0\r\nContent-Length: {len(body)}\r\nProxy-Mark: kept\r\n\r\n{body}"
    with proxy_for(f"*.test:{allowed.port}") as proxy:
        answer = exchange(proxy, f"CONNECT MODEL.test:{allowed.port} HTTP/1.1\r\n\r\n{inner}")
    assert answer.startswith("HTTP/1.1 200 OK\r\n\r\nHTTP/1.0 200")
    (request,) = allowed.requests
    assert (request.text == body, request.headers["Proxy-Mark"]) == (True, "kept")


def test_a_burst_past_the_limit_waits_its_turn_and_shares_one_look_up(monkeypatch):
    names, resolve = [], socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda name, *a, **k: names.append(name) or resolve(name, *a, **k)
    )
    with Loopback() as server, proxy_for(f"localhost:{server.port}") as proxy, ExitStack() as stack:
        clients = [
            stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(MAX_CONNECTIONS + 9)
        ]
        for client in clients:
            client.connect(str(proxy.socket))
        for client in clients:
            client.settimeout(20)
            client.sendall(f"GET http://localhost:{server.port}/ HTTP/1.0\r\n\r\n".encode())
            with client, client.makefile("rb") as answer:
                assert answer.read().startswith(b"HTTP/1.0 200")
    assert names.count("localhost") == 1


def test_a_tunnel_goes_through_the_users_own_proxy(model_host, monkeypatch):
    with Loopback() as company, proxy_for(model_host) as proxy:
        monkeypatch.setenv("https_proxy", f"http://me:p%40ss@127.0.0.1:{company.port}")
        monkeypatch.setenv("no_proxy", "elsewhere.test")
        assert exchange(proxy, "CONNECT model.test:443 HTTP/1.1\r\n\r\n").startswith("HTTP/1.1 200")
    (request,) = company.requests
    assert (request.method, request.path) == ("CONNECT", "model.test:443")
    assert request.headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="


def test_plain_http_goes_through_the_users_own_proxy_too(model_host, monkeypatch):
    with Loopback() as company, proxy_for(model_host) as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:p%40ss@127.0.0.1:{company.port}")
        monkeypatch.setenv("no_proxy", "elsewhere.test")
        assert "hello" in exchange(proxy, "GET http://model.test/a HTTP/1.1\r\n\r\n")
    (request,) = company.requests
    assert request.path == "http://model.test/a"
    assert request.headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="


def test_a_name_counts_as_the_address_that_it_has(servers, model_host):
    with Proxy(Access(public=True)) as proxy:
        answer = exchange(proxy, f"CONNECT model.test:{servers[0].port} HTTP/1.1\r\n\r\n")
    assert answer.startswith("HTTP/1.1 403")


def test_plain_http_goes_to_the_host_in_its_url_whatever_its_headers_say(servers):
    allowed, other = servers
    head = f"GET {allowed.url}?q=1 HTTP/1.1\r\nHost: 127.0.0.1:{other.port}\r\nX-Key: k\r\n\r\n"
    with proxy_for(allowed.url) as proxy:
        assert "hello" in exchange(proxy, f"{head}GET {other.url}/ HTTP/1.1\r\n\r\n")
    (request,) = allowed.requests
    assert (request.path, request.headers["X-Key"]) == ("/?q=1", "k")
    assert request.headers.get_all("Host") == [f"127.0.0.1:{allowed.port}"]
    assert other.requests == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("CONNECT 127.0.0.1:{other} HTTP/1.1", 403),
        ("GET http://127.0.0.1:{other}/127.0.0.1:{allowed} HTTP/1.1", 403),
        ("GET http://127.0.0.1:{allowed}@127.0.0.1:{other}/ HTTP/1.1", 400),
        ("CONNECT 127.0.0.1 HTTP/1.1", 400),
        ("CONNECT 127.0.0.1:99999 HTTP/1.1", 400),
        ("GET / HTTP/1.1", 400),
    ],
)
def test_other_requests_are_refused(servers, line, status):
    allowed, other = servers
    with proxy_for(allowed.url) as proxy:
        answer = exchange(proxy, line.format(allowed=allowed.port, other=other.port) + "\r\n\r\n")
    assert answer.startswith(f"HTTP/1.1 {status}")
    assert allowed.requests == other.requests == []


def test_an_endless_head_is_refused():
    with proxy_for() as proxy:
        assert exchange(proxy, "x" * (MAX_HEAD_BYTES + 1)).startswith("HTTP/1.1 400")


def test_leaving_the_proxy_cuts_its_connections_and_removes_its_socket(servers):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(20)
        with proxy_for(servers[0].url) as proxy:
            client.connect(str(proxy.socket))
            client.sendall(f"CONNECT 127.0.0.1:{servers[0].port} HTTP/1.1\r\n\r\n".encode())
            assert b" 200 " in client.recv(100)
        assert client.recv(100) == b""
    assert not proxy.socket.parent.exists()


@pytest.mark.parametrize(
    ("entry", "asked", "admitted"),
    [
        (" API.Model.test. ", "api.model.test:443", True),
        ("model.test", "model.test:80", True),
        ("model.test", "model.test:22", False),
        ("model.test", "api.model.test:443", False),
        ("https://model.test/v1", "model.test:80", False),
        ("*.model.test", "a.b.model.test:443", True),
        ("*.model.test", "model.test:443", False),
        ("*.model.test", "othermodel.test:443", False),
        ("localhost:8080", "127.0.0.1:8080", True),
        ("[::1]:8080", "[::1]:8080", True),
    ],
)
def test_what_an_entry_admits(entry, asked, admitted):
    (target,) = endpoints_of(asked)
    assert any(rule.admits(target) for rule in parse_endpoints([entry], "test")) == admitted


@pytest.mark.parametrize("entry", ["", "*", "ftp://a.test", "a.test:x", "http://me:hunter2@a.test"])
def test_a_bad_entry_is_refused_without_its_password(entry):
    with pytest.raises(InputError, match="is not a host") as raised:
        parse_endpoints([entry], "test")
    assert "hunter2" not in str(raised.value)


@given(st.text("ab.:/@*[]1- \\#?", max_size=14))
def test_an_endpoint_reads_back_as_itself(text):
    for endpoint in endpoints_of(text):
        assert endpoints_of(str(endpoint)) == [Endpoint(endpoint.host, endpoint.port)]
