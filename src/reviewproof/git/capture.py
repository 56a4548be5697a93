"""Turn whatever a fixer did to a workspace into one patch."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path, PurePosixPath

from reviewproof.git.checkout import RAW_BYTES, Checkout
from reviewproof.git.command import ALL_BINARY, ISOLATED, PLAIN_DIFF, STEADY_IDS
from reviewproof.sandbox import Command, Mount, Session
from reviewproof.util.errors import StepError

MAX_PATCH_BYTES = 512 * 2**20  # what is read; the store has a lower limit, and names the file
_TOOL_CACHES = [
    "__pycache__/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    "node_modules/",
    ".venv/",
    "/.reviewproof/",
]
# Of the new files that the repository's .gitignore matches, these are taken for a tool's output.
_OUTPUT_FOLDERS = (
    *(".*", "*.egg-info", "*.dist-info", "_build", "build", "coverage", "dist", "env", "htmlcov"),
    *("logs", "out", "site-packages", "target", "temp", "tmp", "venv*"),
)
_OUTPUT_FILES = (
    *("*.a", "*.class", "*.log", "*.map", "*.o", "*.pyc", "*.so", "*lock*.json", "*.lock"),
    *("coverage.*", "junit*.xml", "_version.py"),
)

# The fixer may have committed, reconfigured or deleted the workspace's .git, so this builds a new
# one from our read-only copy. `head` exists beside `HEAD` on a disk that ignores letter case.
_SCRIPT = f"""
set -e
pristine=$1 head=$2 out=$3
GIT_DIR=$(mktemp -d); export GIT_DIR
git init -q --bare --template=
export GIT_WORK_TREE="$PWD"
mkdir "$GIT_DIR/info"
if [ -e "$pristine/head" ]; then git config core.ignorecase true; fi
printf %s "$ATTRIBUTES" > "$GIT_DIR/info/attributes"
cat "$EXCLUDE" > "$GIT_DIR/info/exclude"
echo "$pristine/objects" > "$GIT_DIR/objects/info/alternates"
cp -p "$pristine/index" "$GIT_DIR/index"
git -c core.checkStat=minimal -c core.trustctime=false add --all --ignore-errors >&2 || test $? = 1
git ls-files -z --others -X "$UNWRITTEN" -X "$GIT_DIR/info/exclude" > "$GIT_DIR/ignored"
git update-index --add -z --stdin < "$GIT_DIR/ignored" >&2
rm -rf "$out"
git {" ".join(STEADY_IDS)} diff-index --cached \\
    -p --binary --ignore-submodules {" ".join(PLAIN_DIFF)} "$head" > "$out"
"""


def capture_patch(session: Session, checkout: Checkout, built: Sequence[Path] = ()) -> str:
    """The workspace's changes as a patch: added, deleted, staged, committed or binary.

    What the layers in `built` added to the workspace is left out.
    """
    added = (rule for layer in built for rule in _added_by(layer, checkout.tree, Path()))
    excluded = "\n".join([*_TOOL_CACHES, *added])
    try:
        return _capture(session, checkout, RAW_BYTES, excluded).decode()
    except UnicodeDecodeError:
        return _capture(session, checkout, RAW_BYTES + ALL_BINARY, excluded).decode()


def _added_by(layer: Path, tree: Path, folder: Path) -> Iterator[str]:
    """Ignore rules for the layer's files and whole folders that the checkout lacks."""
    for entry in (layer / folder).iterdir():
        path = folder / entry.name
        if entry.is_dir() and not entry.is_symlink() and (tree / path).is_dir():
            yield from _added_by(layer, tree, path)
        else:
            yield _rule_for(str(path))


def _rule_for(path: str) -> str:
    return "/" + re.sub(r"([^\w/])", r"\\\1", path)


def _capture(session: Session, checkout: Checkout, attributes: str, excluded: str) -> bytes:
    pristine = checkout.layers(history=False)[-1] / ".git"
    out = f"{session.exchange}/captured.patch"
    env = {**ISOLATED, "ATTRIBUTES": attributes, "EXCLUDE": session.write("excluded", excluded)}
    env["UNWRITTEN"] = session.write("unwritten", "\n".join(_unwritten(checkout)))
    argv = ["sh", "-c", _SCRIPT, "sh", str(pristine), checkout.head, out]
    finished = session.run(Command(argv, env=env, mounts=[Mount(pristine)]))
    try:
        patch = session.read("captured.patch", MAX_PATCH_BYTES) if finished.ok else None
    except StepError as error:
        message = f"the fix is larger than the limit of {MAX_PATCH_BYTES // 2**20} MB"
        raise StepError("too-large", "fixer", f"{message}: {_largest(session, out)}") from error
    if patch is None:
        raise StepError("capture", "harness", f"could not read the fix: {finished.last_words()}")
    return patch


def _unwritten(checkout: Checkout) -> Iterator[str]:
    """Ignore rules that leave what a person could have written: files like the repository's own.

    A folder that the repository tracks is never taken for a tool's output, whatever its name.
    """
    paths = [PurePosixPath(path) for path in checkout.clone.files(checkout.head)]
    suffixes = {path.suffix for path in paths if re.fullmatch(r"\.\w{1,10}", path.suffix)}
    yield from ("*", *(f"!*{suffix}" for suffix in sorted(suffixes)), *_OUTPUT_FILES, "!*/")
    yield from (f"{name}/" for name in _OUTPUT_FOLDERS)
    for folder in sorted({folder for path in paths for folder in path.parents}):
        if any(fnmatchcase(folder.name, name) for name in _OUTPUT_FOLDERS):
            yield f"!{_rule_for(str(folder))}/"


def _largest(session: Session, patch_file: str) -> str:
    """Name the file that has most of a patch."""
    script = 'grep -ab "^diff --git " "$1"; wc -c < "$1"'
    rows = session.run(Command(["sh", "-c", script, "sh", patch_file])).stdout.splitlines()
    starts = [row.partition(":") for row in rows]
    size, header = max((int(b[0]) - int(a[0]), a[2]) for a, b in pairwise(starts))
    name = re.split(' "?b/', header)[-1].removesuffix('"')
    return f"{name} takes {size / 2**20:.0f} MB of it"
