"""Find out which caps hold in a sandbox, by going a little past each."""

from dataclasses import replace

from reviewproof.sandbox.base import Command, Limits, Sandbox, Session
from reviewproof.util.errors import StepError

_SMALL = Limits(seconds=60, memory_mb=64, output_bytes=4096, processes=32, disk_mb=8)
_MB = 2**20
# Each script prints `began`, and `beyond` only if nothing stopped it.
_TRIALS = {
    "time": "sleep 30",
    "output": f"head -c {_MB} /dev/zero",
    "memory": "dd if=/dev/zero of=/dev/null bs=128M count=1",
    "processes": "for n in $(seq 64); do sleep 30 & done",
    "disk": f'for n in 1 2 3; do head -c {4 * _MB} /dev/zero > "$HOME/$n"; done',
}


def caps_that_hold(sandbox: Sandbox) -> dict[str, bool]:
    with sandbox.open_empty() as session:
        return {cap: _holds(session, cap) for cap in _TRIALS}


def _holds(session: Session, cap: str) -> bool:
    limits = replace(_SMALL, seconds=1) if cap == "time" else _SMALL
    script = f"echo began\n{_TRIALS[cap]}\necho beyond"
    finished = session.run(Command(["sh", "-ec", script], limits=limits))
    if cap in ("time", "output"):
        return finished.stopped == cap
    if not finished.stdout.startswith("began") or finished.exit_code == 127:
        raise StepError("sandbox", "harness", f"could not try the cap: {finished.last_words()}")
    return "beyond" not in finished.stdout
