"""Run git on the host, without the user's configuration or a repository's hooks."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from reviewproof.sandbox import orphans
from reviewproof.util import secrets
from reviewproof.util.disk import no_room
from reviewproof.util.errors import SetupError, StepError, Stopped
from reviewproof.util.interruption import INTERRUPTED, check_interrupted

OLDEST_GIT = (2, 34)
ISOLATED = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for versions of git that don't know the line above
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# The same text whatever the clone's own configuration says.
PLAIN_DIFF = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--unified=3",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
# git lengthens the ids in a patch as a clone grows, which would make one patch pass for two.
STEADY_IDS = ("-c", "core.abbrev=12")
# A patch that was stored as text may have lost the carriage returns of a CRLF file. git tries an
# exact match first, so `--ignore-whitespace` changes nothing for a patch that is whole.
APPLY = ("apply", "--whitespace=nowarn", "--ignore-whitespace")
# With this attribute git writes every file as a binary patch, which is ASCII.
ALL_BINARY = "* -diff\n"
_NO_ROOM = re.compile(rb"No space left on device|quota exceeded|Out of diskspace|File too large")


class GitError(StepError):
    def __init__(self, message: str) -> None:
        super().__init__("git", "harness", message)
        self.args = (message,)


def git(
    git_dir: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    check: bool = True,
) -> bytes:
    """Standard output of `git ARGS` in the repository at `git_dir`. Raises GitError.

    Without `check`, exit code 1 is an answer: git's way to say that it found nothing. Any other
    failure still raises. A variable that is None in `env` is left out.
    """
    path = os.environ.get("PATH", os.defpath)
    git_version(path)
    argv = ["git", f"--git-dir={git_dir}", "-c", "core.hooksPath=/dev/null"]
    argv += ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *args]
    given = {"PATH": path, **ISOLATED, **(env or {})}
    variables = {name: value for name, value in given.items() if value is not None}
    pipe = subprocess.PIPE
    process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=variables)
    with process, orphans.child(process, group=False):
        output, complaint = _wait(process, stdin)
    if (code := process.returncode) != 0:
        check_interrupted()
        if code == -signal.SIGINT:  # Ctrl-C reaches git before we have seen it
            raise Stopped(INTERRUPTED)
        if code == -signal.SIGXFSZ or _NO_ROOM.search(complaint):
            raise no_room(f"git {args[0]} could not write")
        if check or code != 1:
            detail = complaint.decode(errors="replace").strip().splitlines()[-1:]
            raise GitError(secrets.redact(f"git {args[0]} failed: {''.join(detail)}"))
    return output


@cache
def git_version(path: str) -> str:
    """The version of the git on this search path. Raises SetupError unless it is recent enough."""
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, env={"PATH": path})
    except FileNotFoundError as error:
        raise SetupError("git is not installed") from error
    if not (found := re.search(r"(\d+)\.(\d+)\S*", said.stdout.decode(errors="replace"))):
        check_interrupted()
        raise GitError(f"git does not run: {said.stderr.decode(errors='replace').strip()[:300]}")
    if (int(found[1]), int(found[2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise SetupError(f"git {found[0]} is too old; install {oldest} or later")
    return found[0]


def _wait(process: "subprocess.Popen[bytes]", stdin: bytes) -> tuple[bytes, bytes]:
    try:
        return process.communicate(stdin)
    except BaseException:
        process.terminate()
        raise


def git_text(
    git_dir: Path, *args: str, env: Mapping[str, str] | None = None, check: bool = True
) -> str:
    return git(git_dir, *args, env=env, check=check).decode(errors="replace").strip()
