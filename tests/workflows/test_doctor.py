import os

from tests.support.cli import reviewproof, reviewproof_json


def checks(**options):
    return {check["name"]: check for check in reviewproof_json("doctor", **options)["checks"]}


def test_a_working_machine_passes_and_no_key_is_shown(sandbox):
    found = checks(env={"OPENAI_API_KEY": "dummy-0123456789", "GITLAB_TOKEN": ""})
    assert (found["sandbox"]["detail"], found["git"]["status"]) == (sandbox.description, "ok")
    assert (found["OPENAI_API_KEY"]["status"], found["GITLAB_TOKEN"]["status"]) == ("ok", "absent")
    assert "dummy" not in str(found)
    failing = found["caps"]["detail"].partition("these do not: ")[2]
    assert failing == ("processes (see docs/sandbox.md)" if os.getuid() == 0 else "")


def test_no_sandbox_is_a_problem_with_a_remedy(no_sandbox):
    assert "apt-get install bubblewrap" in checks(env=no_sandbox, expect=2)["sandbox"]["detail"]
    table = reviewproof("doctor", "--sandbox", "none", env=no_sandbox).stdout
    assert "runs with all your rights" in table
