"""Companies' package indexes, and what else a build may reach. Every server is the test's own."""

import socket

import pytest

from reviewproof.environments.python import interpreters
from reviewproof.sandbox.network.access import Access
from reviewproof.sandbox.network.endpoints import Endpoint, reaches_forge
from reviewproof.sandbox.network.proxy import Proxy
from reviewproof.sandbox.network.relay import Login, with_stand_ins
from reviewproof.util.errors import StepError
from tests.environments.test_python import PYTHON, ask, first, index, notes, project  # noqa: F401
from tests.support.loopback import Loopback
from tests.support.package_index import BACKEND, PackageIndex

# ruff: noqa: F811


@pytest.fixture
def private(index):
    """It has an older `till` than the public index, where that name is a stranger's."""
    with PackageIndex(with_tools=False) as served:
        served.add("till", "0.5", "2019-01-01")
        yield served


def naming(url, more=""):
    return f'[[tool.uv.index]]\nname = "acme-corp"\nurl = "{url}"\n{more}\n'


PINNED = 'explicit = true\n[tool.uv.sources]\nTill = {index = "acme-corp"}'


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        lambda url: project("till", more=naming(url)),
        lambda url: project("till", more=naming(url, "default = true")),
        lambda url: project(more=naming(url, PINNED)) | {"requirements-test.txt": "till"},
        lambda url: project("till") | {"uv.toml": f'[[index]]\nurl = "{url}"'},
        lambda url: {"requirements.txt": f"--extra-index-url {url}\ntill"},
    ],
    ids=["uv", "default", "pinned", "uv.toml", "pip"],
)
def test_a_package_comes_from_the_projects_own_index(ask, index, private, files):
    assert "till==0.5" in first(ask(files(private.url), python=PYTHON)).info.packages
    assert not any("till" in path for path in index.requests)


@pytest.mark.slow
@pytest.mark.parametrize("status", [401, 403, 407])
def test_a_refused_login_is_a_fault_and_is_not_cached(ask, index, status):
    request = ask(project("till"))
    index.refusal = status
    with pytest.raises(StepError, match=f"refused the login.*{status}"):
        first(request)
    assert not list(request.cache.glob("python-*/built.json"))


LOGIN = "Basic bWU6ZHVtbXktMDEyMzQ1"
# A build backend that fails if any process of the build, or any file written for it, has the login.
WARY = f"""{BACKEND}
import glob
for path in glob.glob("/proc/[0-9]*/environ") + glob.glob("/exchange/*.toml"):
    if os.access(path, os.R_OK):
        assert b"dummy-" + b"012345" not in open(path, "rb").read(), path
"""


@pytest.mark.slow
def test_logins_serve_the_build_and_stay_outside_it(ask, index, private, monkeypatch):
    index.releases["hatchling"].clear()
    index.add("hatchling", "1.0", "2019-01-01", {"hatchling.py": WARY})
    for served in (index, private):
        served.login = LOGIN
        for release in (release for releases in served.releases.values() for release in releases):
            release["url"] = served.url.removesuffix("/simple") + release["url"]
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//me:dummy-012345@"))
    request = ask(project("till", more=naming(private.url, PINNED)))
    with pytest.raises(StepError, match="401"):
        first(request)
    monkeypatch.setenv("UV_INDEX_ACME_CORP_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_ACME_CORP_PASSWORD", "dummy-012345")
    private.requests.clear()
    with pytest.raises(StepError, match="add that address to REVIEWPROOF_BUILD_ALLOW"):
        first(request)
    assert private.requests == []
    monkeypatch.setenv("REVIEWPROOF_BUILD_ALLOW", private.url)
    environment = first(request)
    assert {"till==0.5", "shop==1.0"} <= {*environment.info.packages}
    assert notes(environment) == ""


def test_the_proxy_logs_in_only_to_download_and_echoes_no_login():
    def page(request):
        return 200, {"link": f"{server.url}/a.whl", "you": request.headers["Authorization"]}

    def ask_proxy(method, path):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(proxy.socket))
            client.sendall(f"{method} http://{login.stand_in}{path} HTTP/1.1\r\n\r\n".encode())
            return client.makefile().read()

    with Loopback(page) as server:
        login = Login(f"{server.url}/simple", "me", "dummy-012345")
        with Proxy(Access(public=True, logins=[login])) as proxy:
            answer = ask_proxy("GET", "/simple/till/")
            assert f'"http://{login.stand_in}/a.whl", "you": "Basic [redacted]"' in answer
            assert " 405 " in ask_proxy("POST", "/simple/")
            for path in ("/files/a.whl", "/account", "/simple/../account", "/account?a.whl"):
                ask_proxy("GET", path)
    sent = [request.headers["Authorization"] for request in server.requests]
    assert sent == [LOGIN, LOGIN, None, None, None]


def test_each_spelling_of_an_index_leads_to_its_stand_in_and_no_other_host_does():
    login = Login("https://acme.test/simple", "me", "")
    for start in ("https://acme.test", "https://me:x@acme.test:443", r"https:\/\/acme.test"):
        assert with_stand_ins(f"{start}/a", [login]) == f"http://{login.stand_in}/a"
    for other in ("https://acme.test.example/a", "https://acme.test:8443", "https://acme-test/"):
        assert with_stand_ins(other, [login]) == other


@pytest.mark.slow
def test_an_index_without_upload_times_is_used_and_the_record_says_so(ask, index):
    index.forget_dates()
    environment = first(ask(project() | {"requirements-test.txt": "till"}))
    assert "till==2.0" in environment.info.packages
    assert (
        notes(environment) == "the date did not hold for any package: the index has no upload times"
    )


@pytest.mark.slow
def test_the_date_still_holds_on_the_index_that_has_times(ask, private):
    private.releases.clear()
    private.add("scale", "3.0", "2019-01-01")
    private.forget_dates()
    environment = first(ask(project("scale", "till", more=naming(private.url))))
    assert {"scale==3.0", "till==1.0"} <= {*environment.info.packages}
    assert notes(environment).startswith("the date did not hold for scale:")


@pytest.mark.slow
def test_a_build_reaches_a_service_of_this_machine_only_if_allowed(ask, index, monkeypatch):
    index.add("pip", "20.0", "2020-01-01")
    with Loopback() as service:
        get = f"python -c \"import urllib.request as web; web.urlopen('{service.url}')\""
        request = ask(project(), python=PYTHON, install=[f"http_proxy= {get} || {get}"])
        with pytest.raises(StepError, match=f"{service.port}.*REVIEWPROOF_BUILD_ALLOW"):
            first(request)
        assert service.requests == []
        monkeypatch.setenv("REVIEWPROOF_BUILD_ALLOW", f"other.test, {service.url}")
        assert first(request).info.notes == ()
        assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("address", "admitted"),
    [
        *((address, "always") for address in ("198.51.100.7", "172.32.0.1", "2001:db8::1")),
        *((address, "as an index") for address in ("10.1.2.3", "172.16.0.1", "192.168.1.1")),
        *((address, "as an index") for address in ("100.64.0.1", "fd12::1", "64:ff9b::a00:1")),
        *((address, "without a tunnel") for address in ("127.0.0.2", "::1", "::ffff:127.0.0.1")),
        *((address, "never") for address in ("169.254.1.1", "fe80::1", "0.0.0.0", "::", "ff02::1")),
    ],
)
def test_the_rule_on_addresses(address, admitted):
    """Only the rule is asked. Nothing connects."""
    named, other = Endpoint("index.test", 443), Endpoint("other.test", 443)
    asked = [(other, "GET"), (named, "POST"), (named, "CONNECT"), (named, "GET")]
    answers = [Access(public=True, indexes=[named]).admits(t, address, way) for t, way in asked]
    refusals = {"always": 0, "as an index": 2, "without a tunnel": 3, "never": 4}[admitted]
    assert answers == [False] * refusals + [True] * (4 - refusals)
    assert not Access().admits(other, address, "GET")


@pytest.mark.parametrize(
    ("entry", "reaches"),
    [
        *((entry, True) for entry in ("github.com:443", "api.github.com", "*.gitlab.com", "*.com")),
        *((entry, True) for entry in ("raw.githubusercontent.com", "git.acme.test", "*.acme.test")),
        *((entry, False) for entry in ("notgithub.com", "model.acme.test", "127.0.0.1:8080")),
    ],
)
def test_which_hosts_let_a_tool_look_a_fix_up(entry, reaches):
    for url in ("https://git.acme.test/a/b.git", "git@git.acme.test:a/b.git"):
        assert reaches_forge([entry], url) == reaches


@pytest.mark.parametrize("name", ["store/cpython-{}-linux-x86_64-gnu", "pyenv/versions/{}"])
def test_the_newest_release_of_a_python_is_taken(tmp_path, monkeypatch, name):
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    for version in ("3.77.0rc1", "3.77.9", "3.77.10", "3.77.11rc1"):
        (folder := tmp_path / name.format(version) / "bin").mkdir(parents=True)
        (folder / "python3.77").touch(0o755)
    assert "3.77.10" in str(interpreters.find_interpreter(77, None, tmp_path / "store").path)


def test_uv_is_not_asked_for_a_python_that_it_does_not_offer(tmp_path, monkeypatch):
    asked = []
    monkeypatch.delenv("UV_PYTHON_DOWNLOADS")
    monkeypatch.setattr(interpreters, "_folders", lambda _: [])
    monkeypatch.setattr(interpreters.subprocess, "run", lambda argv, **_: asked.extend(argv))
    for minor in (6, 7, 8):
        interpreters.find_interpreter(minor, None, tmp_path / "store")
    assert [word for word in asked if word.startswith("3.")] == ["3.8"]
