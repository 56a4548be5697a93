import http.client
import json
import signal
import subprocess
import sys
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
        {"action": "save", "code": " \n"},
        {"action": "save", "code": "#" * 2**20},
    ]:
        assert call(url, **{"action": "reject", "case": shop.id, "name": "c1"} | wrong)[0] == 400
    assert [oracle.code for oracle in shop.bench.oracles(shop.id)] == [ORACLE]


def test_a_comment_with_no_test_can_be_rejected_but_not_accepted(shop, url):
    without_oracles(shop)
    row = {"case": shop.id, "name": "c1"}
    assert call(url, action="reject", **row)[1]["row"]["state"] == "rejected"
    assert "no test yet" in call(url, action="accept", **row)[1]["error"]
    assert shop.bench.oracles(shop.id) == []


def test_a_port_in_use_is_named(shop, url):
    port = urlsplit(url).port
    with pytest.raises(SetupError, match=str(port)), curating(shop.path, shop.config(), port):
        pass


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
