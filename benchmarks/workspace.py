"""What a copied workspace costs beside an overlay.

    python benchmarks/workspace.py CLONE...

For the newest commit of each clone: the time to open a sandbox, run `true` and clear up.
"""

import copy
import statistics
import sys
import time
from pathlib import Path

from reviewproof.git import Checkout, Clone
from reviewproof.sandbox import Command, choose_sandbox
from reviewproof.util.files import temporary_folder

ROUNDS = 9


def seconds(sandbox, layers):
    started = time.perf_counter()
    with sandbox.open(layers, "discard") as session:
        assert session.run(Command(["true"])).ok
    return time.perf_counter() - started


def main(paths):
    with temporary_folder() as folder:
        overlays = choose_sandbox("bubblewrap", folder / "work")
        assert overlays.overlays, "this needs bubblewrap 0.11 or later"
        (copies := copy.copy(overlays)).overlays = False
        for path in paths:
            head = (clone := Clone(Path(path))).default_tip()
            layers = Checkout(clone, "a/b", head, None, folder).layers(history=False)
            rounds = [[seconds(box, layers) for box in (overlays, copies)] for _ in range(ROUNDS)]
            overlay, copied = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{path}: {len(clone.files(head))} files, overlay {overlay:.3f} s, "
                f"copy {copied:.3f} s, ratio {copied / overlay:.0f}"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
