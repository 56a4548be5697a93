"""The visible tests that are run for a planted fault."""

from types import SimpleNamespace

import pytest

from reviewproof.environments import candidates
from reviewproof.mining.history.planted.visible import run_in_time
from tests.support.builds import request_for


@pytest.mark.slow
def test_a_slow_file_does_not_keep_the_others_from_running(tmp_path, sandbox):
    files = {"test_slow.py": "import time\ndef test():\n    time.sleep(600)\n"}
    files |= {"test_quick.py": "def test():\n    pass\n"}
    runner = next(candidates("python", request_for(tmp_path, sandbox, files, python="current")))
    options = SimpleNamespace(suite_seconds=4)
    miner = SimpleNamespace(options=options, seconds={}, slowdown=1, slow_seconds=4)
    passing = run_in_time(miner, runner, [*files], {})
    assert passing.files == ("test_quick.py",)
    assert [test.id for test in passing.tests] == ["test_quick::test"]
