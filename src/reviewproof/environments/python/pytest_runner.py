"""Run tests with pytest in one installation of Python."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path, PurePosixPath

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.python.bytecode import bytecode_folder
from reviewproof.environments.runner import Job, Runner
from reviewproof.records import EnvironmentInfo, digest
from reviewproof.sandbox import SYSTEM_PATH, Command, Mount, Session

# A statement that marks the running test as having reached this place, in `Reported.reached`.
PROBE = 'getattr(__import__("builtins"), "_reviewproof_reached", int)({})'

_OPTIONS = ("-v", "-o", "junit_family=xunit2")
# As c-CRAB runs them: the project's pytest configuration is ignored.
_ORACLE_OPTIONS = ("-c", "/dev/null", "-p", "no:cacheprovider")
# A project's `addopts` mostly ask for coverage, parallel runs and plugins that we don't load. Nor
# may the run end over those plugins' settings and marks.
_SUITE_OPTIONS = (
    *("--continue-on-collection-errors", "-oaddopts=", "-orequired_plugins="),
    *("-ostrict_config=false", "-ostrict_markers=false"),
    *("-Wignore::pytest.PytestConfigWarning", "-Wignore::pytest.PytestUnknownMarkWarning"),
)
_LEFT_OUT = re.compile(
    r"""(?ms)^addopts\b.{0,500}?\B-m[\s"',=\\]*(not \w+(?: and not \w+)*)["'\\]"""
)
_WARM_UP = "def test_passes():\n    pass\n\n\ndef test_fails():\n    assert [1] == [2]\n"


@dataclass(frozen=True)
class Installation:
    """An interpreter that can import pytest."""

    key: str
    python: Path
    mounts: tuple[Mount, ...]
    description: str
    packages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()  # pytest plugins, as modules
    layers: tuple[Path, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)


class PytestRunner(Runner):
    """`roots` are the folders of the checkout from which the project is imported."""

    oracle_configuration = ("conftest.py",)
    suite_configuration = (
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        *("pyproject.toml", "setup.cfg", "tox.ini"),
    )

    def __init__(
        self,
        request: BuildRequest,
        installation: Installation,
        roots: Sequence[str],
        *,
        conftest: bool = True,
    ) -> None:
        self.installation = installation
        self.roots = roots
        self.loads_conftest = conftest
        settings = [roots, conftest, request.recipe.variables, request.sandbox.identity]
        settings += request.recipe.protect or ()
        info = EnvironmentInfo(
            key=digest([installation.key, installation.packages, _driver(), *settings]),
            description=installation.description,
            packages=installation.packages,
            notes=(*installation.notes, *([] if conftest else ["conftest.py is not loaded"])),
        )
        super().__init__(request, info, installation.layers)

    def command(self, job: Job) -> Command:
        session = job.session
        python = self.installation.python  # its time tells a rebuilt environment from the last
        made = python.lstat().st_mtime if os.path.lexists(python) else self.request.sandbox.identity
        key = digest([self.installation.key, python, made])
        bytecode = bytecode_folder(self.request, key, job, self._warm_up)
        arguments = [f"{session.workspace}/{file}" for file in job.files]
        arguments += [f"--junitxml={job.report}", f"--confcutdir={session.workspace}"]
        arguments += _ORACLE_OPTIONS if job.is_oracle else _SUITE_OPTIONS
        arguments += ["--noconftest"] if job.is_oracle and not self.loads_conftest else []
        arguments += ["-x"] if job.until_failure else []
        arguments += self._left_out if job.is_own else []
        # For each failure, pytest's own tracebacks parse its files, and a project's can be huge.
        arguments += ["--tb=short" if job.is_oracle else "--tb=native"]
        chosen = "" if job.tests is None else session.write("tests.json", json.dumps([*job.tests]))
        return self._pytest(session, arguments, bytecode, chosen)

    @cached_property
    def _left_out(self) -> list[str]:
        """The part of the project's `addopts` that leaves marked tests out, such as slow ones."""
        checkout = self.request.checkout
        names = sorted(checkout.clone.files(checkout.head).keys() & self.suite_configuration)
        text = b"\n".join(checkout.read(name) or b"" for name in names).decode(errors="replace")
        return [f"-m{marks}" for marks in _LEFT_OUT.findall(text)[:1]]

    def shell_mounts(self) -> Sequence[Mount]:
        return self.installation.mounts  # without the bytecode, which holds compiled oracles

    def shell_variables(self, workspace: str) -> Mapping[str, str]:
        own = self.installation.variables
        roots = [str(PurePosixPath(workspace, root)) for root in (".", *self.roots)]
        return {
            **own,
            "PATH": f"{self.installation.python.parent}{os.pathsep}{SYSTEM_PATH}",
            "PYTHONPATH": os.pathsep.join(filter(None, [*roots, own.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def _warm_up(self, bytecode: Mount) -> None:
        with self.request.sandbox.open_empty() as session:
            test = session.write("test_warm_up.py", _WARM_UP)
            arguments = [test, f"--junitxml={test}.xml", *_ORACLE_OPTIONS, "--noconftest"]
            session.run(self._pytest(session, [*arguments, "--tb=short"], bytecode, ""))

    def _pytest(
        self, session: Session, arguments: list[str], bytecode: Mount, chosen: str
    ) -> Command:
        installation = self.installation
        roots = [str(PurePosixPath(session.workspace, root)) for root in self.roots]
        env = {
            **installation.variables,
            "PATH": f"{installation.python.parent}{os.pathsep}{SYSTEM_PATH}",
            "PYTHONHASHSEED": "0",
            "PYTHONNOUSERSITE": "1",
            "PYTHONPYCACHEPREFIX": str(bytecode.path),
            "RP_CHOSEN": chosen,
            "RP_ROOTS": os.pathsep.join(roots),
        }
        if not bytecode.writable:
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        plugins = [word for plugin in installation.plugins for word in ("-p", plugin)]
        argv = [str(installation.python), session.write("driver.py", _driver()), *arguments]
        argv += [*_OPTIONS, f"--rootdir={session.workspace}", *plugins]
        return Command(argv, env=env, mounts=[*installation.mounts, bytecode])


@cache
def _driver() -> str:
    return files(__package__).joinpath("driver.py.txt").read_text("utf-8")
