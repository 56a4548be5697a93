"""The shell script that applies a patch and puts files in place before the tests start."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from reviewproof.git.command import APPLY, ISOLATED
from reviewproof.sandbox import Session

# The script's first line of output. It comes before any of the repository's code can print.
READY, UNAPPLIED = "ready", "unapplied"


def start_script(
    session: Session, patch: str, undone: Sequence[str], placed: Mapping[str, bytes | None]
) -> str:
    lines = ["set -e", f"unapplied() {{ echo {UNAPPLIED}; exit 1; }}"]
    if patch.strip():
        source = shlex.quote(session.write("fix.patch", patch))
        isolated = " ".join(f"{name}={value}" for name, value in ISOLATED.items())
        git = f"{isolated} git -c safe.directory='*'"
        lines.append("command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }")
        if "\nnew file mode " in patch:  # the build may have generated a file of the same name
            created = f"{git} apply --summary {source} | sed -n 's/^ create mode [0-9]* //p'"
            lines.append(
                f'{created} | while read -r path; do {git} clean -fxq -- "$path" || :; done'
            )
        lines.append(f"{git} {shlex.join(APPLY)} {source} || unapplied")
        lines += _undoing(session, git, undone) if undone else []
    for number, (name, content) in enumerate(placed.items()):
        path, folder = shlex.quote(f"./{name}"), shlex.quote(f"./{PurePosixPath(name).parent}")
        lines.append(f"if [ -e {path} ] || [ -L {path} ]; then rm -rf {path}; fi")
        if content is not None:
            lines.append(f"[ -d {folder} ] || mkdir -p {folder} || unapplied")
            lines.append(f"cp {shlex.quote(session.write(f'placed-{number}', content))} {path}")
    return "\n".join([*lines, f"echo {READY}", 'exec "$@"', ""])


def _undoing(session: Session, git: str, paths: Sequence[str]) -> list[str]:
    """The index still holds the head, with each file's mode. Even an empty folder can steer Go."""

    def listing(name: str, names: Iterable[str]) -> str:
        return shlex.quote(session.write(name, b"\0".join(map(os.fsencode, names))))

    files, folders = listing("undone", paths), listing("folders", map(os.path.dirname, paths))
    return [
        f"xargs -0 rm -rf -- <{files} || unapplied",
        f"xargs -0 rmdir -p -- <{folders} 2>/dev/null || true",
        f"{git} checkout-index -q -f -z --stdin <{files} || true",
    ]
