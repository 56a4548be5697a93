"""The `llm` reviewer, against a scripted model."""

from dataclasses import replace

import pytest

from reviewproof.git import Clone
from reviewproof.llm import count_tokens
from reviewproof.records import Edit, Finding
from reviewproof.util.errors import InputError
from tests.support.model_server import ModelServer, Status
from tests.support.shop import Shop
from tests.support.tools import failure, make

NOTHING = {"findings": []}
FILES = {
    "README.md": "A shop, in the readme.\n",
    "lib/taxes.py": '@cached\ndef vat_rate(land):\n    """The rate."""\n    return SECRET_BODY\n',
    "lib/parcels.py": "def ship(parcel):\n    return parcel.vat\n",
    "tests/test_taxes.py": "vat_rate(land) " * 20,
    "logo.c": b"vat rate \0",
}


@pytest.fixture
def server():
    with ModelServer(NOTHING) as server:
        yield server


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"), FILES)


def task_of(shop, **change):
    task = shop.task(sandbox="none")
    return replace(task, change=task.change.model_copy(update={"title": "Fix VAT rate", **change}))


def reviewer(shop, server, window=None, **options):
    model = {"spec": server.spec(), **({"window": window} if window else {})}
    return make("reviewer", shop, "llm", model=model, **options)


def prompt(shop, server, task=None, **options):
    reviewer(shop, server, **options).review(task or task_of(shop))
    return server.requests[-1].messages[-1]


def context_of(text):
    _, _, context = text.partition("## Files of the repository")
    return [line[4:] for line in context.splitlines() if line.startswith("### ")]


def test_findings_arrive_with_places_and_edits(shop, server):
    placed = {"file": "./shop.py", "start_line": "6", "message": " Guard it. ", "replacement": "x"}
    outside = {"file": "../x", "start_line": 2, "end_line": 1, "message": "b", "replacement": "x"}
    server.script({"findings": [placed, outside, {"message": "Add tests.", "start_line": 3}]})
    edit = Edit(file="shop.py", start_line=6, end_line=6, text="x\n")
    assert make("reviewer", shop, f"llm:{server.spec()}").review(task_of(shop)) == [
        Finding(message="Guard it.", file="shop.py", start_line=6, end_line=6, edits=(edit,)),
        Finding(message="b", file="../x", start_line=1, end_line=2),
        Finding(message="Add tests."),
    ]
    assert "6 +    return total(prices) / len(prices)" in server.requests[0].text


@pytest.mark.parametrize(
    "reply",
    ["Looks good.", {}, [], {"findings": [{"message": " "}]}, {"findings": [], "error": "quota"}],
)
def test_an_unreadable_answer_is_not_an_empty_review(shop, server, reply):
    server.script(reply)
    assert failure(reviewer(shop, server).review, task_of(shop)) == ("malformed", "reviewer")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"context": "none"}, []),
        ({}, ["lib/taxes.py"]),
        ({"context": "BM25", "k": 5}, ["lib/taxes.py", "lib/parcels.py"]),
        ({"context": "skeleton"}, ["lib/taxes.py"]),
        ({"context": "all"}, ["README.md", "lib/parcels.py", "lib/taxes.py", "shop.py"]),
        ({"context": "all", "k": 1}, ["README.md", "lib/parcels.py"]),
        ({"context": "changed"}, ["shop.py"]),
    ],
)
def test_each_context_shows_its_files_and_never_the_future(shop, server, options, expected):
    text = prompt(shop, server, **options)
    assert context_of(text) == expected
    assert "if prices else" not in text and "divides by zero" not in text
    assert text.count("def mean") == 1 + (options.get("context") == "changed")
    assert not reviewer(shop, server, **options).profile.sees_future


def test_a_skeleton_has_no_bodies(shop, server):
    text = prompt(shop, server, context="skeleton")
    assert '@cached\ndef vat_rate(land):\n    """The rate."""' in text
    assert "SECRET_BODY" not in text and "SECRET_BODY" in prompt(shop, server)


def test_the_oracle_context_names_future_files_but_reads_the_base(shop, server):
    task = replace(task_of(shop), future_files=("notes.txt", "added_later.py", "shop.py"))
    text = prompt(shop, server, task, context="oracle")
    assert context_of(text) == ["shop.py", "notes.txt"] and "if prices else" not in text
    oracle = reviewer(shop, server, context="oracle")
    assert oracle.profile.sees_future
    assert failure(oracle.review, task_of(shop)) == ("retrieval", "environment")


def test_the_query_is_the_issue_then_the_description_then_the_diff(shop, server):
    by_issue = prompt(shop, server, task_of(shop, issue="Parcels don't ship"))
    assert context_of(by_issue) == ["lib/parcels.py"]
    task = task_of(shop, title="wip")
    assert context_of(prompt(shop, server, task)) == ["shop.py"]
    assert any("the diff was the query" in note for note in task.journal.notes)


def test_a_clone_without_the_content_fails_retrieval(tmp_path, server):
    shop = Shop(tmp_path)
    task = task_of(shop)
    blob = shop.repo.git("rev-parse", f"{shop.base}:shop.py")
    (shop.repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    task.checkout.clone = Clone(shop.repo.path)  # the first remembers that it was whole
    for context in ("bm25", "all", "oracle"):
        review = reviewer(shop, server, context=context).review
        assert failure(review, replace(task, future_files=())) == ("retrieval", "environment")
    assert server.requests == []


def test_a_case_without_a_diff_is_not_held_against_the_model(shop, server):
    review = reviewer(shop, server).review
    assert failure(review, task_of(shop, diff=None)) == ("no-diff", "environment")


def added(path, lines):
    head = f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n"
    return head + "+some words on a line\n" * lines


def test_a_large_change_fits_the_window_and_the_cuts_are_noted(shop, server):
    diff = added("a.lock", 9000) + added("b.json", 5000) + added("code.py", 20)
    task = task_of(shop, diff=diff, description="Long story.\n" * 5000)
    text = prompt(shop, server, task, window=4096)
    assert 2800 < count_tokens(server.requests[0].text) <= 3072
    assert "20 +some words on a line\n```" in text
    notes = "\n".join(task.journal.notes)
    for cut in ("cut the description to", "cut the diff of b.json", "left out the diff of a.lock"):
        assert cut in notes
    assert "left out the context lib/taxes.py" in notes and "context: no files" in notes


@pytest.mark.slow
def test_a_prompt_that_the_service_calls_too_long_is_cut_further(shop, server):
    too_long = Status(400, "maximum context length exceeded", "context_length_exceeded")
    server.script(too_long, NOTHING)
    task = task_of(shop, diff=added("big.py", 5000))
    prompt(shop, server, task, window=8192)
    first, second = (len(asked.text) for asked in server.requests)
    assert second < 0.7 * first and "too long" in task.journal.notes[0]
    server.script(too_long)
    assert failure(reviewer(shop, server).review, task) == ("too-long", "harness")


@pytest.mark.slow
def test_instructions_are_sent_and_every_setting_moves_the_profile(shop, server):
    def with_file(content):
        (shop.folder / "rules.md").write_bytes(content)
        return reviewer(shop, server, instructions_file="rules.md")

    windows = with_file(b"\xef\xbb\xbfMind the {VAT}.\r\nBe kind.\r\n\r\n")
    windows.review(task_of(shop))
    assert "Mind the {VAT}.\nBe kind." in server.requests[0].messages[0]
    assert windows.profile == with_file(b"Mind the {VAT}.\nBe kind.").profile
    options = [{}, {"k": 2}, {"context": "none"}, {"skeleton": True}, {"instructions": "a"}]
    others = [reviewer(shop, server, **each) for each in [*options, {"window": 9000}]]
    profiles = [each.profile for each in [windows, with_file(b"Mind the {VAT}."), *others]]
    assert len(set(map(repr, profiles))) == len(profiles)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instructions_file": "nowhere.md"}, "nowhere.md: No such file"),
        ({"instructions": "word " * 9000, "window": 4096}, "the instructions take"),
        ({"context": "everything"}, "context: Input should be"),
        ({"k": 0}, "k: Input should be"),
    ],
)
def test_wrong_options_are_refused(shop, server, options, message):
    with pytest.raises(InputError, match=message):
        reviewer(shop, server, **options)


def test_exactly_one_model_must_be_named(shop):
    with pytest.raises(InputError, match="name a model"):
        make("reviewer", shop, "llm")
    with pytest.raises(InputError, match="both"):
        make("reviewer", shop, "llm:cmd:cat", model="cmd:cat")
    assert not make("reviewer", shop, "llm:cmd:cat").profile.confined


def test_the_estimate_prices_the_real_prompt_without_sending_it(shop, server):
    estimate = reviewer(shop, server).estimate(task_of(shop))
    assert server.requests == []
    prompt(shop, server)
    sent = count_tokens(server.requests[0].text)
    assert estimate == pytest.approx((sent * 2.5 + 2000 * 10) / 1e6, abs=1e-4)
    assert make("reviewer", shop, "llm:cmd:cat").estimate(task_of(shop)) is None
