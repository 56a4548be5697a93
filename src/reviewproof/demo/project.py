"""Write the demo's git repository and benchmark."""

from collections.abc import Mapping
from pathlib import Path

from reviewproof.demo.script import HumanRemark, ScriptedPr, scripted_prs
from reviewproof.git import Clone, complete_case
from reviewproof.git.command import git
from reviewproof.records import Bug, Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.store import Benchmark

REPO = "demo/larder"
_SIGNATURE = "reviewproof demo <demo@example.org> 1767225600 +0000"  # fixed, so that ids are too


def write_project(bench: Benchmark) -> None:
    clone = _write_repository(bench.path / "repos" / REPO)
    for number, pr in scripted_prs().items():
        head = clone.commit(f"refs/pull/{number}/head^")
        assert head is not None
        change = Change(repo=REPO, pr_number=number, head=head, title=pr.title)
        comments = {f"c{n}": remark for n, remark in enumerate(pr.comments, 1)}
        case = Case(
            id=case_id(REPO, "planted" if pr.planted else number, head),
            change=change,
            comments=tuple(
                _comment(name, pr, remark) for name, remark in comments.items() if not pr.planted
            ),
            source="demo",
            language="Python",
        )
        for name, remark in comments.items():
            bench.save_oracle(case.id, _oracle(name, pr, remark))
        bench.save_recipe(case.id, Recipe(python="current"))
        bench.save_case(complete_case(case, clone))


def _oracle(name: str, pr: ScriptedPr, remark: HumanRemark) -> Oracle:
    oracle = Oracle(id=name, comment=name, filename="test_oracle.py", code=remark.oracle)
    if pr.planted is None:
        return oracle
    said = _comment(name, pr, remark).model_dump(include={"text", "file", "start_line", "end_line"})
    bug = Bug(**said, kind=pr.planted)
    return oracle.model_copy(update={"source": "planted", "comment": None, "bug": bug})


def _comment(name: str, pr: ScriptedPr, remark: HumanRemark) -> Comment:
    line = pr.line_of(remark)
    suggestion = f"{remark.new}\n" if remark.new else ""
    shown = pr.head.splitlines()[:line]
    kept = len(pr.base.splitlines())
    hunk = [f"@@ -1,{kept} +1,{len(pr.head.splitlines())} @@"]
    hunk += [(" " if index < kept else "+") + text for index, text in enumerate(shown)]
    return Comment(
        id=name,
        text=f"{remark.text}\n```suggestion\n{suggestion}```",
        file=pr.file,
        start_line=line,
        end_line=line,
        latest_line=line,
        hunk="\n".join(hunk),
        resolved=True,
        addressed=True,
        category=remark.category,
    )


def _write_repository(path: Path) -> Clone:
    prs = scripted_prs()
    start = {"larder/__init__.py": "", "README.md": "A made-up grocery shop.\n"}
    for pr in prs.values():
        start |= {pr.file: pr.base}
        start |= {f"tests/test_{Path(pr.file).name}": pr.tests} if pr.tests else {}
    stream = _commit("refs/heads/main", "Open the shop", start)
    for number, pr in prs.items():
        ref = f"refs/pull/{number}/head"
        stream += _commit(ref, pr.title, {pr.file: pr.head}, parent="refs/heads/main")
        stream += _commit(ref, "Address the review", {pr.file: pr.final})
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "--bare", "--template=", "--initial-branch=main")
    git(path, "fast-import", "--quiet", "--force", stdin=stream.encode())
    return Clone(path)


def _commit(ref: str, message: str, files: Mapping[str, str], parent: str | None = None) -> str:
    """One commit in the format of `git fast-import`."""

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    header = f"commit {ref}\ncommitter {_SIGNATURE}\n{data(message)}"
    changes = "".join(f"M 100644 inline {path}\n{data(text)}" for path, text in files.items())
    return header + (f"from {parent}\n" if parent else "") + changes
