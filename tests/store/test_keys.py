"""Keys and settings from the environment: what is blanked, and what makes a result stale."""

import json

import pytest

from reviewproof import load_report
from reviewproof.git.clones import network_env
from reviewproof.records import Failure, Review
from reviewproof.util import secrets
from tests.released.team import Team
from tests.support.runs import FINDS, REPAIRS, run_shop, stored_steps, trial_of
from tests.support.shop import REPAIR


@pytest.fixture(autouse=True)
def _no_known_keys(monkeypatch):
    monkeypatch.setattr(secrets, "_keys", set())
    monkeypatch.setattr(secrets, "_settings", set())


def stored(shop):
    return "".join(path.read_text() for path in shop.path.rglob("*") if path.is_file())


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(("name", "value"), [("TEAM", "products"), ("API_KEY", "len(prices)")])
def test_a_value_that_is_text_of_the_code_alters_nothing(shop, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    says = f"""cmd:echo '{{"findings": [{{"message": "Guard {value}."}}]}}'"""
    fixer = f"cmd:{REPAIR}; echo 'products = 0' >> shop.py"
    run_shop(shop, reviewers={"mine": says}, fixer={"spec": fixer, "env": [name]})
    trial = trial_of(shop)
    assert trial.review.findings[0].message == f"Guard {value}."
    assert "+products = 0" in trial.fix.patch
    assert [verdict.outcome for verdict in trial.verdicts] == ["passed"]
    assert "/ len(prices)" in shop.bench.case(shop.id).change.diff


def test_a_setting_that_is_one_of_our_words_spoils_no_record(shop, monkeypatch):
    monkeypatch.setenv("ROLE", "reviewer")
    secrets.read_variables(["ROLE"], "test")
    review = Review(state="failed", failure=Failure(kind="crash", fault="reviewer", message="no"))
    assert shop.bench.results(shop.id).put("review", {}, review).value == review


@pytest.mark.usefixtures("sandbox")
def test_a_fix_that_adds_a_key_is_withheld_and_no_miss(shop, monkeypatch):
    monkeypatch.setenv("API_KEY", "dummy-key-in-a-fix")
    summary = run_shop(shop, fixer={"spec": f"{REPAIRS}; env > saved.txt", "env": ["API_KEY"]})
    assert [(fault.kind, fault.fault) for fault in summary.faults] == [("adds-key", "fixer")]
    assert trial_of(shop).verdicts == ()
    assert "dummy-key" not in stored(shop)


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_a_key_typed_into_a_command_is_stored_nowhere(shop):
    typed = FINDS.replace("cmd:", "cmd:API_KEY=dummy-typed-key ")
    run_shop(shop, reviewers={"mine": typed})
    secrets._keys.clear()  # as in the process that reports
    report = load_report(shop.path)
    assert report.reviewers["mine"].passed == 1
    assert "dummy-typed" not in stored(shop) + report.model_dump_json()


@pytest.mark.parametrize(
    ("command", "is_key"),
    [
        ("review --api-key dummy-value", True),
        ("review --token='dummy-value'", True),
        ('curl -H "Authorization: Bearer dummy-value"', True),
        ("curl -H 'x-api-key: dummy-value'", True),
        ("curl https://me:dummy-value@example.org", True),
        ("review sk-dummy-value-0123456789", True),
        ("review --model dummy-value --max-tokens 100000000", False),
        ("review --key ./dummy-value --token $dummy-value", False),
    ],
)
def test_which_typed_words_are_keys(command, is_key):
    secrets.remember_typed(command)
    assert ("dummy-value" not in secrets.redact(command)) is is_key


@pytest.mark.parametrize(
    ("name", "value", "is_key"),
    [
        ("OPENAI_API_KEY", "anything", True),
        ("DB_PASS", "anything", True),
        ("ACME", "a1b2c3d4e5f6a7b8c9d0e1f2", True),
        ("DATABASE_URL", "postgres://me:dummy@example.org", True),
        ("REVIEW_MODEL", "claude-sonnet-5-5-20260101", False),
        ("MAX_TOKENS", "4000", False),
        ("TOKEN_LIMIT", "4000", False),
    ],
)
def test_which_variables_are_keys(monkeypatch, name, value, is_key):
    monkeypatch.setenv(name, value)
    values, hashes = secrets.read_variables([name], "test")
    assert (values, name not in hashes) == ({name: value}, is_key)


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_a_new_setting_runs_the_command_again_and_a_new_key_does_not(shop, monkeypatch):
    def reviews(model, key):
        monkeypatch.setenv("REVIEW_MODEL", model)
        monkeypatch.setenv("API_KEY", key)
        run_shop(shop, reviewers={"mine": {"spec": FINDS, "env": ["REVIEW_MODEL", "API_KEY"]}})
        return len(stored_steps(shop, "review"))

    assert [reviews("a", "dummy-one"), reviews("a", "dummy-two"), reviews("b", "dummy-two")] == [
        1,
        1,
        2,
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_a_result_of_format_1_stands_for_the_first_value_of_a_setting(tmp_path):
    team = Team(tmp_path)

    def reviews(value):
        team._env["TEAM"] = value
        team("run", "bench", "--reviewer", "script", "--case", "*-3@*", "--controls", "off")
        steps = [json.loads(p.read_text()) for p in team.bench.glob("results/*-3@*/review/*.json")]
        return sum("review.sh" in str(step["inputs"]) for step in steps)

    assert [reviews("one"), reviews("two"), reviews("one")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("server", "receiver"),
    [("", None), ("https://github.com", "github.com"), ("https://git.invalid/", "git.invalid")],
)
def test_a_token_goes_only_to_the_host_that_is_named_as_its_own(monkeypatch, server, receiver):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy-forge-token")
    monkeypatch.setenv("GITHUB_SERVER_URL", server)
    for host in ("github.com", "git.invalid"):
        env = network_env(f"https://{host}/acme/shop.git", None)
        assert ("Authorization" in str(env)) is (host == receiver)


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    "says",
    [
        """printf '%0280d%s' 0 "$API_KEY" >&2; exit 1""",
        """printf '{"findings": [], "error": "%0180d%s"}' 0 "$API_KEY" """,
        """printf '%040d%s' 0 "$API_KEY" """,
    ],
)
def test_shortening_an_error_leaves_no_half_of_a_key(shop, monkeypatch, says):
    monkeypatch.setenv("API_KEY", "dummy-key-that-stands-where-the-cut-falls")
    run_shop(shop, reviewers={"mine": {"spec": f"cmd:{says}", "env": ["API_KEY"]}})
    assert secrets.BLANK in trial_of(shop).review.failure.message
    assert "dummy-key" not in stored(shop)
