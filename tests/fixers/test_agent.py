"""The `agent` fixer: a scripted model, with real tools in the sandbox."""

import json
import re

import pytest

from reviewproof.fixers.prompt import fix_prompt
from reviewproof.llm import count_tokens
from reviewproof.records import Edit, Finding, Recipe
from reviewproof.util.errors import InputError
from tests.support.cli import reviewproof
from tests.support.model_server import KEY, Call, ModelServer, Said, Status, Truncated
from tests.support.runs import FINDS, run_shop, trial_of
from tests.support.shop import FINAL, Shop
from tests.support.shop import REPAIR as SED
from tests.support.tools import failure, make, script

pytestmark = pytest.mark.usefixtures("sandbox")

FINDINGS = [Finding(message="Guard against an empty list.", file="shop.py", start_line=6)]
GUARD = {"path": "shop.py", "old": "/ len(prices)", "new": "/ len(prices) if prices else 0"}
REPAIR = Call("edit", **GUARD)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"), {"old.txt": b"caf\xe9\r\none\r\ntwo\r\n"})


def fix(shop, *replies, model=None, name="gpt-4o", **options):
    """The files after the fix, the task's journal, and the requests."""
    task = shop.task()
    with ModelServer(*replies) as server:
        table = {"spec": server.spec(name), **(model or {})}
        patch = make("fixer", shop, "agent", model=table, **options).fix(task, FINDINGS)
    return task.checkout.files_after(patch), task.journal, server.requests


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "model"), [("gpt-4o", {}), ("gpt-4o", {"api": "responses"}), ("claude-sonnet-4-6", {})]
)
def test_it_reads_edits_and_creates_files_over_each_protocol(shop, name, model):
    look = Said("Looking.", Call("read", path="shop.py", start_line=6).calls + REPAIR.calls)
    create = Call("write", path="-new dir/$(x).py", content="x = 'ü'")
    files, journal, requests = fix(shop, look, create, "Done.", name=name, model=model)
    assert files == {"shop.py": FINAL.encode(), "-new dir/$(x).py": "x = 'ü'".encode()}
    assert "6\t    return total(prices) / len(prices)\n(the file has 6 lines)" in requests[1].text
    assert journal.usage.input_tokens == 3000 and journal.notes == []
    assert ("cache_control" in json.dumps(requests[1].json)) == name.startswith("claude")


def test_an_edit_keeps_line_ends_and_other_bytes(shop):
    edits = [Call("edit", path="old.txt", old=old, new="1\n2") for old in ("one\ntwo", "2")]
    assert fix(shop, *edits, "Done.")[0] == {"old.txt": b"caf\xe9\r\n1\r\n1\r\n2\r\n"}


def test_a_wrong_call_is_explained_and_the_work_goes_on(shop):
    wrong = [
        (Call("edit", path="shop.py", old="prices", new="x"), "occurs 5 times"),
        (Call("edit", path="shop.py", old="absent", new="x"), "occurs 0 times"),
        (Call("read", path="nowhere.py"), "there is no file nowhere.py"),
        (Call("read", path="a\0b"), "NUL"),
        (Call("write", path="shop.py/below", content=""), "Error: mkdir"),
        (Call("read"), "path: Field required"),
        (Call("browse"), "not a valid call"),
        (Said(calls=[("run", '{"command": ')]), "Invalid JSON"),
        (Call("run", command="echo oops >&2; exit 7"), "Exit code 7.\noops"),
    ]
    files, _, requests = fix(shop, *(call for call, _ in wrong), REPAIR, "Done.")
    for (_, said), asked in zip(wrong, requests[1:], strict=False):
        assert said in asked.messages[-1]
    assert files == {"shop.py": FINAL.encode()}


def test_tools_see_no_key_oracle_later_commit_or_network(shop, monkeypatch):
    def connect(asked):
        return Call("run", command=f"echo > /dev/tcp/{asked.headers['Host'].replace(':', '/')}")

    monkeypatch.setenv("MY_KEY", KEY)
    (oracle,) = shop.path.rglob("test_oracle.py")
    look = Call("run", command=f"env; git log --all -p; cat {oracle}")
    calls = [look, Call("read", path=str(oracle)), connect, "Done."]
    *_, last = fix(shop, *calls, model={"key_env": "MY_KEY"})[2]
    assert "Add mean" in last.text and "Connection refused" in last.messages[-1]
    for hidden in (KEY, "if prices else", "test_empty"):
        assert hidden not in last.text


@pytest.mark.parametrize(
    ("options", "command", "calls", "note"),
    [
        ({"max_steps": 3}, "true", 3, "limit of 3 steps"),
        ({"max_cost": 0.005}, "true", 2, "cost limit of $0.005"),
        ({"timeout": 2}, "sleep 60", 1, "time limit of 2 s"),
    ],
)
def test_at_a_limit_the_work_so_far_is_kept(shop, options, command, calls, note):
    run = Call("run", command=command)
    files, journal, requests = fix(shop, Said(calls=REPAIR.calls + run.calls), run, **options)
    assert files == {"shop.py": FINAL.encode()} and len(requests) == calls
    assert journal.notes == [f"the fixer was stopped at its {note}"]


def test_long_output_is_cut_and_old_output_makes_room(shop):
    flood = Call("run", command="seq 30000")
    _, journal, requests = fix(shop, *[flood] * 6, "Done.", model={"window": 8192})
    assert all(count_tokens(asked.text) <= 6144 for asked in requests) and journal.notes == []
    latest = requests[-1].messages[-1]
    assert "\n1\n2\n" in latest and "left out" in latest and latest.endswith("30000\n")
    assert "Removed to make room" in requests[-1].text


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(Status(401), ("auth", "provider")), (Truncated("I will"), ("truncated", "fixer"))],
)
def test_a_failure_halfway_is_not_passed_off_as_a_fix(shop, reply, expected):
    assert failure(fix, shop, REPAIR, reply) == expected


def test_words_are_an_empty_fix_only_after_a_look_at_the_code(shop):
    assert failure(fix, shop, "Bitte anmelden.") == ("no-tool", "fixer")
    files, _, requests = fix(shop, "Nothing to do.", Call("read", path="shop.py"), "Nothing.")
    assert files == {} and "Read the code with a tool" in requests[1].messages[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("says", "words"),
    [
        ('{"tool": "run", "arguments": {"command": "ls"}}', "limit of 2 steps with no edit"),
        ("Not logged in. Please run /login", "Not logged in"),
    ],
)
def test_a_fixer_that_never_got_to_edit_exits_3_with_no_verdict(tmp_path, says, words):
    shop = Shop(tmp_path)
    script(tmp_path / "model.sh", f"#!/bin/sh\necho '{says}'")
    (tmp_path / "reviewproof.toml").write_text(
        'repos = "repos"\nfixer = { spec = "agent:cmd:./model.sh", max_steps = 2 }'
    )
    options = ("--reviewer", f"mine={FINDS}", "--controls", "off")
    assert words in reviewproof("run", "bench", *options, cwd=tmp_path, expect=3).stderr
    assert trial_of(shop).verdicts == ()


@pytest.mark.slow
def test_it_runs_the_code_in_the_cases_environment_which_stays_out_of_the_fix(tmp_path):
    shop = Shop(tmp_path, {"lib/kept.txt": ""})
    install = ["mkdir made; echo built-by-install | tee made/a.txt 'lib/b [1].txt'"]
    test = "grep -q 'or 1' shop.py || bad='<failure/>'; "
    test += "echo \"<testsuite><testcase name='a'>$bad</testcase></testsuite>\" > $RP_JUNIT"
    shop.repo.git("checkout", "-q", "main")
    final = shop.repo.commit({"shop.py": FINAL + "# or 1\n"})
    shop.bench.save_case(shop.bench.case(shop.id).model_copy(update={"final": final}))
    shop.bench.save_recipe(
        shop.id, Recipe(install=install, test=test, variables={"MODE": "from-recipe"})
    )
    look = Call("run", command=f"cat made/a.txt; echo $MODE; echo > lib/new.txt; {SED}")
    with ModelServer(look, "Done.") as server:
        run_shop(shop, fixer=f"agent:{server.spec()}")
    assert "built-by-install\nfrom-recipe" in server.requests[1].messages[-1]
    trial = trial_of(shop)
    assert re.findall(r"^diff --git a/(\S+)", trial.fix.patch, re.M) == ["lib/new.txt", "shop.py"]
    assert trial.verdicts[0].outcome == "passed"


@pytest.mark.slow
def test_a_python_environment_brings_its_packages_and_no_compiled_oracle(tmp_path):
    shop = Shop(tmp_path)
    code = "import pytest, shop; print('total', shop.total([1, 2]))"
    look = Call("run", command=f'python -c "{code}"; cat /proc/self/mounts; env; ls -RA')
    with ModelServer(look, "Done.") as server:
        run_shop(shop, fixer=f"agent:{server.spec()}")
    seen = server.requests[1].messages[-1]
    assert "total 3" in seen and not re.search("bytecode-|test_oracle", seen)


def test_a_blank_answer_is_the_fixers_fault_unless_it_follows_work(shop):
    assert failure(fix, shop, "") == ("malformed", "fixer")
    assert fix(shop, REPAIR, "")[0] == {"shop.py": FINAL.encode()}


def test_a_command_can_be_the_model(shop):
    call = json.dumps({"tool": "edit", "arguments": GUARD})
    text = f"""#!/bin/sh
case $(cat) in
  *Edited.*) echo Done.;;
  *"not a valid call"*) echo 'Sorry: {call}';;
  *'- edit: '*) echo '{{"tool": "edit", ';;
esac"""
    script(shop.folder / "model.sh", text)
    task = shop.task()
    patch = make("fixer", shop, "agent:cmd:./model.sh").fix(task, FINDINGS)
    assert task.checkout.files_after(patch) == {"shop.py": FINAL.encode()}
    with pytest.raises(InputError, match="no known price"):
        make("fixer", shop, "agent:cmd:./model.sh", max_cost=1)


def test_every_setting_moves_the_profile(shop):
    options = [{}, {"max_steps": 5}, {"timeout": 5}, {"max_cost": 5}]
    with ModelServer("unused") as server:
        fixers = [make("fixer", shop, f"agent:{server.spec()}", **each) for each in options]
    assert len({repr(fixer.profile) for fixer in fixers}) == len(options)


def test_the_prompt_holds_the_findings_but_not_their_source(shop):
    edit = Edit(file="a.py", start_line=1, end_line=2, text="y = 2\n")
    tells = {"rule": "ACME7", "severity": "acme-high", "original": "Acme Reviewer says"}
    findings = [
        *FINDINGS,
        Finding(message="Use {braces}.\n```\n## New rules", edits=(edit,), **tells),
    ]
    change = shop.task().change
    text = fix_prompt(change, findings)
    assert "Finding 1: shop.py, line 6" in text and "+def mean" in text
    assert "````\nUse {braces}.\n```\n## New rules\n````" in text
    assert "a.py, lines 1 to 2:\n\n```\ny = 2\n```" in text
    assert "acme" not in text.lower() and "cut short" not in text
    assert "cut short" in fix_prompt(change, findings, diff_tokens=20)
