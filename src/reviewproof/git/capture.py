"""Turn whatever a fixer did to a workspace into one patch."""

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
]

# The fixer may have committed, reconfigured or deleted the workspace's .git, so this builds a new
# one from our read-only copy. New files that the repository's .gitignore matches are left out.
_SCRIPT = f"""
set -e
pristine=$1 head=$2 out=$3
GIT_DIR=$(mktemp -d); export GIT_DIR
git init -q --bare --template=
export GIT_WORK_TREE="$PWD"
mkdir "$GIT_DIR/info"
printf %s "$ATTRIBUTES" > "$GIT_DIR/info/attributes"
printf %s "$EXCLUDE" > "$GIT_DIR/info/exclude"
echo "$pristine/objects" > "$GIT_DIR/objects/info/alternates"
cp -p "$pristine/index" "$GIT_DIR/index"
git -c core.checkStat=minimal -c core.trustctime=false add --all --ignore-errors >&2 || test $? = 1
rm -rf "$out"
git {" ".join(STEADY_IDS)} diff-index --cached \\
    -p --binary --ignore-submodules {" ".join(PLAIN_DIFF)} "$head" > "$out"
"""


def capture_patch(session: Session, checkout: Checkout) -> str:
    """Added, deleted, staged, committed and binary files are all in it."""
    try:
        return _capture(session, checkout, RAW_BYTES).decode()
    except UnicodeDecodeError:
        return _capture(session, checkout, RAW_BYTES + ALL_BINARY).decode()


def _capture(session: Session, checkout: Checkout, attributes: str) -> bytes:
    pristine = checkout.layers(history=False)[-1] / ".git"
    out = f"{session.exchange}/captured.patch"
    env = {**ISOLATED, "ATTRIBUTES": attributes, "EXCLUDE": "\n".join(_TOOL_CACHES)}
    argv = ["sh", "-c", _SCRIPT, "sh", str(pristine), checkout.head, out]
    finished = session.run(Command(argv, env=env, mounts=[Mount(pristine)]))
    patch = session.read("captured.patch", MAX_PATCH_BYTES) if finished.ok else None
    if patch is None:
        raise StepError("capture", "harness", f"could not read the fix: {finished.last_words()}")
    return patch
