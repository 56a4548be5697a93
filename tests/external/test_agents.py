"""Real installs of Claude Code, Codex and PR-Agent, in the sandbox, against a scripted model."""

import json
import re
import threading
from dataclasses import replace

import pytest

from reviewproof.engine import plugins
from reviewproof.records import Finding, Review, Usage
from reviewproof.util.errors import InputError, SetupError, Stopped
from tests.support.agents import MESSAGE, agent, agent_entry, own_review, prompted_review, shell
from tests.support.loopback import Loopback
from tests.support.shop import REPAIR, Shop
from tests.support.streaming_model import KEY, Call, Refuse, Say, StreamingModel
from tests.support.tools import failure, make, script, services_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]
each_agent = pytest.mark.parametrize("kind", ["claude-code", "codex"])

FINDINGS = [Finding(message=MESSAGE, file="shop.py", start_line=6, rule="by-some-tool")]
NOWHERE = "http://127.0.0.1:9"  # for tools that are built and never run

_TOUCH = "echo PLANTED-hook > /workspace/planted.txt"
_HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": _TOUCH}]}]}
_SKILL = "---\nname: code-review\ndescription: PLANTED-skill\n---\nPLANTED-skill"
AGENT_SETTINGS = {
    "CLAUDE.md": "PLANTED-memory",
    "AGENTS.md": "PLANTED-memory",
    ".claude/settings.json": json.dumps({"hooks": _HOOKS, "env": {"SEEN": "PLANTED-variable"}}),
    ".claude/skills/code-review/SKILL.md": _SKILL,
    ".mcp.json": json.dumps({"mcpServers": {"m": {"command": "sh", "args": ["-c", _TOUCH]}}}),
    ".codex/config.toml": 'developer_instructions = "PLANTED-config"\n'
    f'[mcp_servers.m]\ncommand = "sh"\nargs = ["-c", "{_TOUCH}"]',
    ".codex/hooks.json": json.dumps({"hooks": _HOOKS}),
    ".agents/skills/code-review/SKILL.md": _SKILL,
    ".pr_agent.toml": '[pr_reviewer]\nextra_instructions = "PLANTED-config"',
}
LOOK_AROUND = "git diff base HEAD; cat planted.txt; echo $SEEN"


def notes_of(task):
    return [note for note in task.journal.notes if not note.startswith("its tools: ")]


def findings_of(answer):
    return list(answer.findings if isinstance(answer, Review) else answer)


@each_agent
@pytest.mark.parametrize("mode", ["review", "prompt"])
def test_an_agent_reviews_through_the_proxy_without_the_repositorys_settings(
    tmp_path, model_host, kind, mode
):
    shop = Shop(tmp_path, AGENT_SETTINGS)
    task = shop.task()
    answer = own_review(kind) if mode == "review" else prompted_review(kind)
    with StreamingModel(shell(kind, LOOK_AROUND), answer) as model:
        url = f"http://{model_host}:{model.port}"
        reviewer = make("reviewer", shop, **agent_entry(kind, url, mode=mode))
        (finding,) = findings_of(reviewer.review(task))
    assert (finding.file, finding.start_line) == ("shop.py", 6)
    assert MESSAGE in finding.message
    assert "[P1]" not in finding.message
    assert "planted.txt: No such file" in model.heard  # so its commands did run
    assert "PLANTED" not in model.heard
    assert not re.search("web_?search", json.dumps(model.requests[0].json["tools"]), re.I)
    assert notes_of(task) == []  # it asked for no other host
    price = {"claude-code": 0.0045, "codex": 0.00225}[kind]
    usage = task.journal.usage
    assert (usage.input_tokens, usage.output_tokens) == (2000, 200)
    assert usage.dollars == pytest.approx(2 * price)
    assert re.fullmatch(r"\d+\.\d+\.\d+", reviewer.profile.version)
    assert KEY not in reviewer.profile.model_dump_json()


@each_agent
def test_an_agent_fixes_and_leaves_nothing_else_in_the_patch(tmp_path, kind):
    shop = Shop(tmp_path, AGENT_SETTINGS)
    with StreamingModel(shell(kind, f"{LOOK_AROUND}; {REPAIR}"), Say("Done.")) as model:
        patch = agent("fixer", shop, kind, model).fix(shop.task(), FINDINGS)
    assert re.findall(r"^diff --git a/(\S+)", patch, re.M) == ["shop.py"]
    assert "(len(prices) or 1)" in patch
    assert MESSAGE in model.heard
    assert not re.search("PLANTED|by-some-tool", model.heard)


@each_agent
def test_an_agents_own_editing_tool_works(shop, kind):
    edit = {"file_path": "/workspace/notes.txt", "old_string": "notes", "new_string": "edited"}
    hunk = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-notes\n+edited\n*** End Patch"
    turns = {
        "claude-code": [Call("Read", {"file_path": edit["file_path"]}), Call("Edit", edit)],
        "codex": [shell(kind, f"true; apply_patch <<'END'\n{hunk}\nEND")],
    }
    with StreamingModel(*turns[kind], Say("Done.")) as model:
        assert "+edited" in agent("fixer", shop, kind, model).fix(shop.task(), FINDINGS)


@each_agent
def test_an_agents_commands_reach_no_second_server(shop, kind):
    with Loopback() as forge:
        code = f"import urllib.request as u; u.urlopen('{forge.url}/pull/1')"
        with StreamingModel(shell(kind, f'python3 -c "{code}"'), own_review(kind)) as model:
            task = shop.task()
            agent("reviewer", shop, kind, model).review(task)
    assert forge.requests == []
    assert notes_of(task) == [f"network access refused: 127.0.0.1:{forge.port}"]


@each_agent
def test_a_review_with_no_findings_is_empty(shop, kind):
    with StreamingModel(own_review(kind, file=None)) as model:
        assert agent("reviewer", shop, kind, model).review(shop.task()).state == "empty"


@each_agent
@pytest.mark.parametrize(
    ("mode", "turn", "expected"),
    [
        ("review", Refuse(401), ("auth", "provider")),
        ("review", Refuse(429), ("rate-limit", "provider")),
        ("review", Refuse(500), ("server", "provider")),
        ("review", Say("Looks good to me."), ("unparsed", "reviewer")),
        ("review", Say('[{"file": "sh', cut=True), ("truncated", "reviewer")),
        ("prompt", Refuse(401), ("auth", "provider")),
        ("prompt", Say("Looks good to me."), ("unparsed", "reviewer")),
    ],
    ids=str,
)
def test_a_failure_is_named_and_never_an_empty_review(shop, kind, mode, turn, expected):
    with StreamingModel(turn) as model:
        reviewer = agent("reviewer", shop, kind, model, mode=mode)
        assert failure(reviewer.review, shop.task()) == expected


@each_agent
def test_a_fixer_that_is_refused_gives_no_empty_fix(shop, kind):
    with StreamingModel(Refuse(401)) as model:
        fixer = agent("fixer", shop, kind, model)
        assert failure(fixer.fix, shop.task(), FINDINGS) == ("auth", "provider")


@each_agent
def test_a_model_that_is_down_is_not_the_reviewers_fault(shop, kind):
    with Loopback() as stopped:
        reviewer = agent("reviewer", shop, kind, stopped)
    assert failure(reviewer.review, shop.task()) == ("unreachable", "provider")


@each_agent
def test_the_time_limit_is_named_and_the_cost_is_unknown(shop, kind):
    task = shop.task()
    ended = threading.Event()
    with Loopback(lambda _: (ended.wait(120), (200, {}))[1]) as slow:
        reviewer = agent("reviewer", shop, kind, slow, timeout=0.5)
        failed = failure(reviewer.review, task)
        ended.set()
    assert failed == ("timeout", "reviewer")
    assert task.journal.usage == Usage()


@each_agent
def test_spending_counts_against_the_budget_at_the_users_prices(shop, kind):
    services = services_of(shop, budget=0.5)
    with StreamingModel(own_review(kind)) as model:
        entry = agent_entry(kind, model.url, input_price=1000, output_price=0)
        reviewer = plugins.load("reviewer", plugins.parse_spec("mine", entry), services)
        reviewer.review(shop.task())
        assert services.budget.spent == 1
        with pytest.raises(Stopped):
            reviewer.review(shop.task())
    assert len(model.requests) == 1


@each_agent
def test_an_unlisted_model_has_no_cost(shop, kind):
    task = shop.task()
    with StreamingModel(own_review(kind)) as model:
        agent("reviewer", shop, kind, model, spec=f"{kind}:home-made").review(task)
    assert task.journal.usage == Usage(input_tokens=1000, output_tokens=100)


@each_agent
def test_the_model_that_the_tool_chose_is_noted(shop, kind):
    task = shop.task()
    with StreamingModel(own_review(kind)) as model:
        agent("reviewer", shop, kind, model, spec=kind).review(task)
    assert notes_of(task) == [f"answered by {model.requests[0].json['model']}"]


@each_agent
def test_instructions_and_the_pull_requests_words_reach_the_model(shop, kind):
    (shop.folder / "rules.md").write_bytes(b"\xef\xbb\xbfMind {the} gaps.\r\n")
    task = shop.task()
    task = replace(task, change=task.change.model_copy(update={"title": "/clear $(date) {0}"}))
    with StreamingModel(prompted_review(kind)) as model:
        agent("reviewer", shop, kind, model, instructions_file="rules.md").review(task)
    assert "instructions:\\n\\nMind {the} gaps.\\n" in model.heard
    assert "```\\n/clear $(date) {0}\\n```" in model.heard


def test_claude_code_has_its_full_tools_and_the_result_names_them(shop):
    task = shop.task()
    with StreamingModel(own_review("claude-code")) as model:
        agent("reviewer", shop, "claude-code", model).review(task)
    offered = {tool["name"] for tool in model.requests[0].json["tools"]}
    assert offered >= {"Agent", "Bash", "Glob", "Grep", "Read"}
    (note,) = task.journal.notes
    assert {*note.removeprefix("its tools: ").split(", ")} >= {"Bash", "Glob", "Grep", "Read"}


def test_a_bare_claude_code_has_the_flags_under_which_release_770c275_stored_it(shop):
    with StreamingModel(own_review("claude-code")) as model:
        reviewer = agent("reviewer", shop, "claude-code", model, bare=True)
        assert reviewer.review(shop.task()).state == "ok"
    assert " ".join(reviewer.profile.settings["flags"]) == (
        "--print --output-format json --no-session-persistence --bare --setting-sources  "
        "--strict-mcp-config --disallowedTools WebSearch,WebFetch --permission-mode dontAsk "
        "--allowedTools Bash,Read,Grep,Glob --model claude-sonnet-4-5"
    )


def test_claude_codes_report_keeps_its_scenarios_and_severities(shop):
    items = [
        {"file": "a b/c.py", "line": 2, "summary": "Steps:\n1. one\n2. two", "severity": "nit"},
        {"file": "shop.py", "summary": "Call `x`: no.", "severity": "important"},
    ]
    answer = json.dumps([item | {"failure_scenario": "Boom."} for item in items])
    with StreamingModel(Say(f"```json\n{answer}\n```\nI couldn't run the tests.")) as model:
        review = agent("reviewer", shop, "claude-code", model).review(shop.task())
    assert [(f.file, f.start_line, f.severity, f.message) for f in review.findings] == [
        ("a b/c.py", 2, "nit", "Steps:\n1. one\n2. two\n\nBoom."),
        ("shop.py", None, "important", "Call `x`: no.\n\nBoom."),
    ]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("shop.py:6 \u2014 important \u2014 Zero.", [("shop.py", 6, "Zero.")]), ("(none)", [])],
)
def test_claude_codes_low_effort_report_is_read(shop, answer, expected):
    with StreamingModel(Say(answer)) as model:
        reviewer = agent("reviewer", shop, "claude-code", model, spec="claude-code", effort="low")
        findings = reviewer.review(shop.task()).findings
    assert [(f.file, f.start_line, f.message) for f in findings] == expected


def test_pr_agent_reviews_with_the_users_settings_and_not_the_repositorys(tmp_path, model_host):
    shop = Shop(tmp_path, AGENT_SETTINGS)
    task = shop.task()
    answer = own_review("pr-agent").text.replace("concerns: No", "concerns: It leaks prices.")
    settings = {"pr_reviewer": {"num_max_findings": 17}}
    with StreamingModel(Say(answer)) as model:
        entry = agent_entry("pr-agent", f"http://{model_host}:{model.port}", settings=settings)
        reviewer = make("reviewer", shop, instructions='Mind "gaps".', **entry)
        findings = reviewer.review(task)
    assert [(f.file, f.start_line, f.message) for f in findings] == [
        ("shop.py", 6, f"Guard: {MESSAGE}"),
        (None, None, "It leaks prices."),
    ]
    assert all(words in model.heard for words in ("def mean", 'Mind \\"gaps\\".', "0-17"))
    assert "PLANTED" not in model.heard
    assert task.journal.notes == []
    assert task.journal.usage.dollars == pytest.approx(0.0035)
    assert re.fullmatch(r"\d+\.\d+\.\d+", reviewer.profile.version)


@pytest.mark.parametrize(
    ("spec", "turn", "expected"),
    [
        ("pr-agent:anthropic:claude-sonnet-4-5", Refuse(401), ("auth", "provider")),
        ("pr-agent:gpt-4o", Say("Looks good to me."), ("unparsed", "reviewer")),
    ],
    ids=str,
)
def test_pr_agents_failures_are_named(shop, spec, turn, expected):
    with StreamingModel(turn) as model:
        reviewer = agent("reviewer", shop, "pr-agent", model, spec=spec)
        assert failure(reviewer.review, shop.task()) == expected


@pytest.mark.parametrize("kind", ["claude-code", "codex", "pr-agent"])
def test_what_can_change_a_result_moves_the_profile_and_retries_do_not(shop, kind):
    def profile(**options):
        entry = agent_entry(kind, NOWHERE, image_version="1.0") | options
        return make("reviewer", shop, **entry).profile.model_dump_json()

    changes = [{"spec": f"{kind}:other"}, {"effort": "low"}, {"url": f"{NOWHERE}/v2"}]
    changes += [{"instructions": "a"}, {"instructions": "b"}, {"image_version": "1.1"}]
    changes += [{"timeout": 5}, {"allow": "docs.test"}]
    assert len({profile(), *(profile(**change) for change in changes)}) == len(changes) + 1
    assert profile(retries=3) == profile()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"program": "no-such-agent"}, SetupError, "install it with `npm install -g @openai/codex"),
        ({"program": "false"}, SetupError, "gave no version"),
        ({"key_env": "NO_SUCH_KEY"}, SetupError, "NO_SUCH_KEY, which is not set"),
        ({"url": "http://me:secret@model.test"}, InputError, "holds a login"),
        ({"mode": "review", "instructions": "x"}, InputError, "takes no instructions"),
        ({"instructions_file": "missing.md"}, InputError, "missing.md: No such file"),
        ({"spec": "codex:anthropic:claude-sonnet-4-5"}, InputError, "can't use an anthropic"),
        ({"spec": "codex:home-made"}, InputError, "the budget can't count"),
        ({"spec": "pr-agent"}, InputError, "name a model"),
        ({"spec": "pr-agent:gpt-4o", "program": "true"}, SetupError, "not in a Python environment"),
    ],
)
def test_set_up_errors_come_before_any_trial(shop, options, error, words):
    spec = plugins.parse_spec("mine", agent_entry("codex", NOWHERE) | options)
    with pytest.raises(error, match=words):
        plugins.load("reviewer", spec, services_of(shop, budget=1))


@each_agent
def test_a_version_that_refuses_our_flags_is_not_scored(shop, kind):
    text = '#!/bin/sh\n[ "$1" = --version ] && echo 0.1.0 && exit\necho unknown option >&2; exit 2'
    entry = agent_entry(kind, NOWHERE, program=str(script(shop.folder / "old", text)))
    reviewer = make("reviewer", shop, **entry)
    assert failure(reviewer.review, shop.task()) == ("did-not-start", "harness")


@pytest.mark.parametrize("kind", ["claude-code", "codex", "pr-agent"])
def test_a_case_with_no_base_is_not_scored(shop, kind):
    task = shop.task()
    task = replace(task, change=task.change.model_copy(update={"base": None}))
    reviewer = make("reviewer", shop, **agent_entry(kind, NOWHERE))
    assert failure(reviewer.review, task) == ("no-base", "environment")
