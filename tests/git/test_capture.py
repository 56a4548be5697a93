"""Whatever a fixer does to the checkout is captured whole."""

import pytest

from reviewproof.sandbox import Command
from reviewproof.util.errors import StepError
from tests.support.shop import Shop

FILES = {"dos.txt": b"a\r\nb\r\n", "latin.txt": b"caf\xe9\n", ".gitattributes": "notes.* eol=crlf"}


@pytest.mark.slow
@pytest.mark.parametrize("choice", ["bubblewrap", "none"])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("true", {}),
        ("touch shop.py", {}),
        ("mkdir a; echo x > 'a/né w.py'", {"a/né w.py": b"x\n"}),
        (": > empty.py", {"empty.py": b""}),
        ("rm notes.txt", {"notes.txt": None}),
        ("git mv notes.txt moved.txt", {"notes.txt": None, "moved.txt": b"notes\n"}),
        ("echo x > notes.txt; git add -A", {"notes.txt": b"x\n"}),
        ("echo x > notes.txt; git commit -qam fix", {"notes.txt": b"x\n"}),
        ("echo NOTES > notes.txt; rm -rf .git", {"notes.txt": b"NOTES\n"}),
        ("printf x > notes.txt", {"notes.txt": b"x"}),
        (r"printf '\0\377' > stray.bin", {"stray.bin": b"\0\xff"}),
        ("sed -i s/b/c/ dos.txt", {"dos.txt": b"a\r\nc\r\n"}),
        ("sed -i s/c/C/ latin.txt", {"latin.txt": b"Caf\xe9\n"}),
        ("mkdir __pycache__; echo x > __pycache__/shop.pyc", {}),
    ],
)
def test_the_patch_gives_the_same_files(tmp_path, sandbox, choice, script, expected):
    task = Shop(tmp_path, FILES).task(sandbox=choice)
    with task.session() as session:
        assert session.run(Command(["sh", "-ec", script])).ok
        patch = task.capture(session)
    assert task.checkout.files_after(patch) == expected


def test_an_ignored_file_is_kept_unless_a_tool_made_it(tmp_path, sandbox):
    shop = Shop(tmp_path, {"lib/old.py": "", "tools/build/old.py": "", "run.log": ""})
    shop.repo.git("reset", "-q", "--hard", shop.head)
    head = shop.repo.commit({".gitignore": "lib/\nbuild/\nlocal_*\n*.log\n*.so\n.tox\n*.egg-info"})
    case = shop.bench.case(shop.id)
    change = case.change.model_copy(update={"head": head})
    shop.bench.save_case(case.model_copy(update={"change": change}))
    written = ["lib/safe.py", "lib/new/safe.py", "tools/build/safe.py", "local_rates.txt"]
    made = ["build/lib/shop.py", "lib/__pycache__/a.py", "lib/fast.so", "test.log", ".tox/a.py"]
    made += ["shop.egg-info/SOURCES.txt", "lib/node_modules/a.txt"]
    script = 'for path; do mkdir -p "$(dirname "$path")"; : > "$path"; done'
    task = shop.task()
    with task.session() as session:
        assert session.run(Command(["sh", "-ec", script, "sh", *written, *made])).ok
        assert {*task.checkout.files_after(task.capture(session))} == {*written}


@pytest.mark.slow
def test_a_fix_that_is_too_large_names_its_file(shop, sandbox, monkeypatch):
    monkeypatch.setattr("reviewproof.git.capture.MAX_PATCH_BYTES", 32 * 2**20)
    task = shop.task()
    with task.session() as session:
        script = "echo x > a.py; yes $(seq 300) | head -c 34M > 'big data.csv'; echo x > z.py"
        session.run(Command(["sh", "-c", script]))
        with pytest.raises(StepError, match=r"32 MB: big data\.csv takes 34 MB") as raised:
            task.capture(session)
    assert raised.value.fault == "fixer"
