"""Run tests with `go test`."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from reviewproof.environments.anchors import folder_of
from reviewproof.environments.base import BuildRequest
from reviewproof.environments.go.events import read_events, transcript
from reviewproof.environments.go.modules import MANIFESTS, Installation, variables
from reviewproof.environments.junit import Reported
from reviewproof.environments.layer import PRIVATE
from reviewproof.environments.runner import Job, Runner
from reviewproof.environments.steering import touched_by
from reviewproof.records import EnvironmentInfo, digest
from reviewproof.sandbox import Command, Mount

_TEST = re.compile(r"\bfunc\s+(Test(?![a-z])\w*)\s*\(\s*\w*\s*\*\s*(?:\w+\.)?T\s*,?\s*\)")
_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")


class GoRunner(Runner):
    """No test file is compiled as a fix leaves it, so a fix's TestMain or build tag has no say.

    `with_helpers` compiles the head's test files beside the oracle; otherwise it stands alone.
    An overlay does this, so an oracle that reads a test file still sees the fix's version.
    """

    steering = (PRIVATE, *MANIFESTS, "vendor")

    def __init__(
        self, request: BuildRequest, installation: Installation, *, with_helpers: bool
    ) -> None:
        self._tools = tools = installation.tools
        self._with_helpers = with_helpers
        project = installation.layers[-1]
        company = "with" if with_helpers else "without"
        info = EnvironmentInfo(
            key=digest([project.key, with_helpers]),
            description=f"{tools.version}, the module in {', '.join(installation.modules)}, "
            f"{company} the package's other test files",
            packages=project.packages,
            notes=project.notes,
        )
        super().__init__(request, info, [layer.path for layer in installation.layers], tools.image)

    def command(self, job: Job) -> Command:
        session = job.session
        overlay = session.write("overlay.json", json.dumps({"Replace": self._replacements(job)}))
        lines = ["status=0"]
        for number, (folder, tests) in enumerate(self._expected(job).items()):
            options = ["-json", "-count=1", "-vet=off", "-timeout=0", f"-overlay={overlay}"]
            run = shlex.join(["go", "test", *options, f"-run=^({'|'.join(tests)})$", "."])
            events = shlex.quote(f"{session.exchange}/events-{number}")
            lines.append(f"(cd {shlex.quote(f'./{folder}')} && {run}) >{events} 2>&1 || status=$?")
        script = session.write("go-test.sh", "\n".join([*lines, "exit $status\n"]))
        env = self.shell_variables(session.workspace)
        return Command(["sh", script], env, mounts=self._tools.mounts)

    def shell_mounts(self) -> Sequence[Mount]:
        return self._tools.mounts

    def shell_variables(self, workspace: str) -> Mapping[str, str]:
        return {"PATH": self._tools.path, "GOPROXY": "off", **variables(workspace)}

    def read_report(self, job: Job) -> list[Reported]:
        return [
            replace(test, id=f"{folder}::{test.id}")
            for number, (folder, expected) in enumerate(self._expected(job).items())
            for test in read_events(_printed(job, number), expected)
            # Subtests come and go with their data, and their parent fails with them.
            if job.is_oracle or test.id in expected
        ]

    def transcript(self, job: Job) -> str:
        return "".join(transcript(_printed(job, n)) for n in range(len(job.files)))

    def _expected(self, job: Job) -> dict[str, list[str]]:
        """The names of the tests to run, by folder."""
        expected: dict[str, list[str]] = {}
        for file in job.files:
            code = job.placed.get(file) or self.request.checkout.read(file) or b""
            folder, names = folder_of(file), declared_tests(code.decode(errors="replace"))
            wanted = (n for n in names if job.tests is None or f"{folder}::{n}" in job.tests)
            expected.setdefault(folder, []).extend(wanted)
        return expected

    def _replacements(self, job: Job) -> dict[str, str]:
        checkout, session = self.request.checkout, job.session
        folders = {folder_of(file) for file in job.files}
        keeps_helpers = self._with_helpers or not job.is_oracle
        paths: Sequence[str] = touched_by(job.patch, checkout)
        if not keeps_helpers:
            paths = [*paths, *checkout.clone.files(checkout.head)]
        replacements = {}
        for number, path in enumerate(paths):
            if path.endswith("_test.go") and folder_of(path) in folders and path not in job.placed:
                content = checkout.read(path) if keeps_helpers else None
                source = "" if content is None else session.write(f"head-{number}.go", content)
                replacements[str(PurePosixPath(session.workspace, path))] = source
        return replacements


def declared_tests(code: str) -> list[str]:
    return _TEST.findall(_NOT_CODE.sub("", code))


def _printed(job: Job, number: int) -> str:
    return (job.session.read(f"events-{number}") or b"").decode(errors="replace")
