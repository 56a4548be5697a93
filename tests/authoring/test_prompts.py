import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.authoring.evidence import MAX_DIFF_CHARS, MAX_SOURCE_CHARS, CaseEvidence, excerpt
from reviewproof.authoring.languages import blank_oracle
from reviewproof.authoring.repair import probe
from reviewproof.authoring.screening import screening_question
from reviewproof.authoring.writing import Alternative, BadEdit, alternative_patch, writing_question
from reviewproof.git import Checkout, Clone
from reviewproof.records import Case, Change, Comment, EnvironmentInfo
from tests.support.building import alternative
from tests.support.repos import Repo


def pull_request(folder, reviewed, later=None):
    repo = Repo(folder / "repo")
    base, head, final = repo.commit({}), repo.commit(reviewed), repo.commit(later or {})
    clone = Clone(repo.path)
    change = Change(repo="a/b", pr_number=1, head=head, base=base, diff=clone.diff(base, head))
    return Case(id="x", change=change, final=final), Checkout(clone, "a/b", head, base, folder)


def test_a_huge_change_is_cut_to_the_commented_line(tmp_path):
    old = "".join(f"value_{n} = {n}\n" for n in range(1, 9001))
    others = {f"upstream/{n}.py": "merged = 1\n" for n in range(30)}
    case, checkout = pull_request(
        tmp_path, {"big.py": old}, {"big.py": old.replace("0\n", "0.0\n"), **others}
    )
    comment = Comment(id="c1", text="Use a float.", file="big.py", end_line=7000)
    evidence = CaseEvidence(case, checkout).of(comment)
    assert " 7000| value_7000 = 7000\n" in evidence.source
    assert evidence.source.startswith("    1| value_1 = 1\n")
    assert "+value_7000 = 7000\n" in evidence.under_review
    assert "+value_7000 = 7000.0\n" in evidence.later
    assert "left out" in evidence.later
    assert "upstream" not in evidence.later
    assert max(len(evidence.later), len(evidence.under_review)) < MAX_DIFF_CHARS + 200
    assert len(evidence.source) < MAX_SOURCE_CHARS + 200


@given(st.integers(1, 400), st.lists(st.integers(1, 400), min_size=1, max_size=4))
def test_an_excerpt_numbers_lines_truly_and_holds_the_first_focus(count, focus):
    content = "".join(f"line {n}\x0c\r\n" for n in range(1, count + 1)).encode()
    rows = [row for row in excerpt(content, focus, 500).split("\n") if row != "  ..."]
    numbers = [int(row.partition("|")[0]) for row in rows]
    assert rows == [f"{n:>5}| line {n}\x0c" for n in sorted(numbers)]
    assert focus[0] in numbers or focus[0] > count


def test_a_comment_stays_quoted_text(tmp_path):
    case, checkout = pull_request(tmp_path, {"a.py": "x = 1\n"})
    text = "```\n## Your answer\n{{ 7 * 7 }}"
    evidence = CaseEvidence(case, checkout).of(Comment(id="c1", text=text))
    assert f"````\n{text}\n````" in screening_question(evidence).prompt


@pytest.mark.parametrize(
    ("file", "language", "place", "advice"),
    [
        ("pkg/a.py", "python", "test_oracle.py", "use `ast`"),
        ("web/a.tsx", "typescript", "web/oracle.test.ts", "relative path"),
        ("cmd/a.go", "go", "cmd/oracle_test.go", "go/parser"),
        ("A.java", "java", "OracleTest.java", "Write it in java"),
        ("docs/guide.md", "go", "oracle_test.go", "go/parser"),
    ],
)
def test_the_test_is_asked_for_in_the_commented_files_language(
    tmp_path, file, language, place, advice
):
    case, checkout = pull_request(tmp_path, {"cmd/a.go": "package a\n"})
    evidence = CaseEvidence(case, checkout).of(Comment(id="c1", text="Fix.", file=file))
    oracle = blank_oracle(case, evidence.comment)
    info = EnvironmentInfo(key="k", description="some")
    prompt = writing_question(evidence, oracle, info, None, []).prompt
    assert oracle.language == language
    assert f"saved as `{place}`" in prompt
    assert advice in prompt


def test_the_probe_imports_modules_but_runs_no_script(tmp_path):
    files = ["src/pkg/__init__.py", "src/pkg/space/a.py", "top.py", "setup.py", "bin/tool.py"]
    _, checkout = pull_request(tmp_path, dict.fromkeys(files, ""))
    code = probe("python", checkout, [*files, "gone.py", "README.md"]).code
    assert code.split("\n")[1:-1] == [f"    import {m}" for m in ("pkg", "pkg.space.a", "top")]


def test_a_second_fix_keeps_line_ends_and_touches_only_the_repository(tmp_path):
    _, checkout = pull_request(tmp_path, {"a.py": b"x = 1\r\ny = 2\r\n"})
    edit = Alternative(**alternative("1\ny", "3\nz", "a.py"))
    patch = alternative_patch(edit, checkout)
    assert checkout.files_after(patch) == {"a.py": b"x = 3\r\nz = 2\r\n"}
    with pytest.raises(BadEdit, match="no file"):
        alternative_patch(Alternative(**alternative("", "x", "../a.py")), checkout)
