import http.client
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from reviewproof.curate.serve import curating
from reviewproof.records import Funnel
from reviewproof.store.authoring import CaseNotes
from reviewproof.util.errors import SetupError
from tests.support.building import without_oracles
from tests.support.shop import ORACLE


def call(url, headers=None, method="POST", path="/api", **body):
    address = urlsplit(url)
    ours = {"Origin": f"http://{address.netloc}", "Authorization": f"Bearer {address.fragment}"}
    sent = {name: value for name, value in (ours | (headers or {})).items() if value is not None}
    connection = http.client.HTTPConnection(address.netloc)
    connection.request(method, path, json.dumps(body), sent)
    with connection.getresponse() as response:
        return response.status, json.load(response)


@pytest.fixture
def url(shop, sandbox):
    with curating(shop.path, shop.config()) as url:
        yield url


def test_a_call_needs_the_token_and_our_own_origin(shop, url):
    assert url.startswith("http://127.0.0.1:")
    renamed = f"other.example:{urlsplit(url).port}"
    for headers, status in [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Origin": None}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": renamed, "Origin": f"http://{renamed}"}, 403),
        ({"Content-Length": str(2**30)}, 413),
    ]:
        assert call(url, headers, action="reject", case=shop.id, name="c1")[0] == status
    assert len(shop.bench.oracles(shop.id)) == 1
    assert call(url, action="reject", case=shop.id, name="c1")[0] == 200
    assert shop.bench.oracles(shop.id) == []


def test_wrong_calls_are_refused_and_change_nothing(shop, url):
    assert call(url, method="GET", path="/../actions.py")[0] == 404
    for wrong in [
        {"case": "../bench"},
        {"case": "other"},
        {"name": "c9"},
        {"action": "explode"},
        {"action": "discard"},
        {"action": "draft", "code": " \n"},
        {"action": "draft", "code": "#" * 2**20},
    ]:
        assert call(url, **{"action": "reject", "case": shop.id, "name": "c1"} | wrong)[0] == 400
    assert [oracle.code for oracle in shop.bench.oracles(shop.id)] == [ORACLE]


def test_a_comment_with_no_test_can_be_rejected_but_not_accepted(shop, url):
    without_oracles(shop)
    row = {"case": shop.id, "name": "c1"}
    call(url, action="reject", **row)
    assert call(url, action="show", **row)[1]["row"]["state"] == "rejected"
    assert "no test yet" in call(url, action="accept", **row)[1]["error"]
    assert shop.bench.oracles(shop.id) == []


def test_taking_back_the_rejection_of_a_draft_does_not_make_it_count(shop, url):
    without_oracles(shop)
    row = {"case": shop.id, "name": "c1"}
    for action in ("draft", "reject", "undecide"):
        assert call(url, action=action, code="def test_nothing(): pass", **row)[0] == 200
    assert shop.bench.oracles(shop.id, rejected=True) == []
    shown = call(url, action="show", **row)[1]
    assert shown["row"]["state"] == "draft"
    assert shown["check"]["oracle"]["code"] == "def test_nothing(): pass\n"


def test_an_older_tab_does_not_overwrite_a_decision(shop, url):
    row = {"case": shop.id, "name": "c1", "state": "accepted"}
    assert call(url, action="reject", **row)[0] == 200
    for action in ("accept", "undecide", "accept_again"):
        assert call(url, action=action, **row)[0] == 409
    assert shop.bench.oracles(shop.id) == []


@pytest.mark.slow
def test_stopping_the_server_ends_a_test_that_hangs(shop, sandbox):
    shop.set_oracle("import time\n\ntime.sleep(1000)\n")
    row = {"case": shop.id, "name": "c1"}
    with ThreadPoolExecutor() as pool:
        with curating(shop.path, shop.config()) as url:
            run = pool.submit(call, url, action="verify", **row)
            while call(url, action="show", **row)[1]["running"] is None:
                assert not run.done()
            assert "is running" in call(url, action="verify", **row)[1]["error"]
        assert run.result() == (200, "cancelled")


def test_a_port_in_use_is_named(shop, url):
    port = urlsplit(url).port
    with pytest.raises(SetupError, match=str(port)), curating(shop.path, shop.config(), port):
        pass


@pytest.mark.slow
def test_the_command_prints_its_address_and_ends_well_on_a_signal(shop, sandbox):
    argv = [sys.executable, "-m", "reviewproof", "curate", shop.path, "--repos", shop.repos]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert call(url, action="untestable", case=shop.id, name="c1")[0] == 200
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert CaseNotes(shop.bench, shop.id).labels() == {"c1": False}
    assert shop.bench.note("funnel", Funnel) is None
