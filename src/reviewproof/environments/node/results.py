"""Read jest's JSON results, which vitest writes too."""

import json
import re

from pydantic import BaseModel, Field, ValidationError

from reviewproof.environments.junit import Reported, Status

_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_HEADING = re.compile(r"\s*(●.*)?$")
_MESSAGE_CHARACTERS = 300


class _Test(BaseModel):
    title: str
    status: str
    ancestors: list[str] = Field([], alias="ancestorTitles")
    messages: list[str] | None = Field(None, alias="failureMessages")


class _File(BaseModel):
    name: str
    status: str
    message: str | None = None
    tests: list[_Test] = Field(alias="assertionResults")


class _Results(BaseModel):
    files: list[_File] = Field(alias="testResults")


def read_results(report: bytes, workspace: str) -> list[Reported]:
    """Read jest's or vitest's JSON report. Raises ValueError for anything else."""
    # Through json, because JavaScript may write half of a surrogate pair, which pydantic refuses.
    try:
        text = json.dumps(json.loads(report), ensure_ascii=False).encode(errors="replace")
        results = _Results.model_validate_json(text)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"]) from error
    reported = []
    for file in results.files:
        name = file.name.removeprefix(f"{workspace}/")
        for test in file.tests:
            title = " > ".join(filter(None, [*test.ancestors, test.title]))
            message = _first_line("\n".join(test.messages or ()))
            reported.append(
                Reported(f"{name}::{title}", _STATUS.get(test.status, "skipped"), message)
            )
        if file.status == "failed" and all(test.status != "failed" for test in file.tests):
            reported.append(Reported(name, "errored", _first_line(file.message or "")))
    return reported


def _first_line(text: str) -> str:
    lines = (line for line in text.splitlines() if not _HEADING.match(line))
    return next(lines, "").strip()[:_MESSAGE_CHARACTERS]
