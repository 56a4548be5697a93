"""The demo's made-up PRs, comments and reviews, as written in `prs/` and `planted.toml`."""

import tomllib
from functools import cache
from importlib.resources import files

from pydantic import Field

from reviewproof.records import Category, Record


class Remark(Record):
    old: str  # the line that it is about
    new: str | None = None  # what should stand there instead


class HumanRemark(Remark):
    text: str
    category: Category
    oracle: str


class ReviewRemark(Remark):
    message: str


class ScriptedPr(Record):
    title: str
    file: str
    base: str
    added: str
    tests: str = ""
    comments: tuple[HumanRemark, ...]
    planted: str | None = None  # the kind of bug, if the comment stands for a planted one
    reviews: dict[str, tuple[ReviewRemark, ...]] = Field(default_factory=dict)

    @property
    def head(self) -> str:
        return f"{self.base}\n\n{self.added}"

    @property
    def final(self) -> str:
        text = self.head
        for comment in self.comments:
            text = text.replace(f"{comment.old}\n", f"{comment.new}\n" if comment.new else "")
        return text

    def line_of(self, remark: Remark) -> int:
        return self.head.splitlines().index(remark.old) + 1


class _PlantedBug(Record):
    title: str
    code: str
    right: str
    wrong: str
    kind: str
    check: str
    found_by: tuple[str, ...]

    def as_pr(self) -> ScriptedPr:
        *start, new = self.code.splitlines()
        old, name = new.replace(self.right, self.wrong), start[0][4:].partition("(")[0]
        text = f"`{self.wrong.strip()}` should be `{self.right.strip()}`."
        oracle = f"from larder.{name} import {name}\n\n\ndef test_it():\n    assert {self.check}\n"
        bug = HumanRemark(
            old=old, new=new, text=text, category="functional correctness", oracle=oracle
        )
        reviews = {who: (ReviewRemark(old=old, new=new, message=text),) for who in self.found_by}
        reviews["hasty"] = (ReviewRemark(old=start[0], message="Add type annotations."),)
        return ScriptedPr(
            title=self.title,
            file=f"larder/{name}.py",
            base='"""Part of the shop."""\n',
            added="\n".join([*start, old, ""]),
            comments=(bug,),
            planted=self.kind,
            reviews=reviews,
        )


@cache
def scripted_prs() -> dict[int, ScriptedPr]:
    """Return the demo's made-up PRs, by number."""
    paths = sorted((files(__package__) / "prs").iterdir(), key=lambda path: path.name)
    prs = [ScriptedPr(**tomllib.loads(path.read_text("utf-8"))) for path in paths]
    bugs = tomllib.loads((files(__package__) / "planted.toml").read_text("utf-8"))["bugs"]
    return dict(enumerate([*prs, *(_PlantedBug(**bug).as_pr() for bug in bugs)], 1))
