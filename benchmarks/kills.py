"""Kill a run at seeded random moments, and check that each resumes to the same report.

Usage, from the repository's root: python -m benchmarks.kills [KILLS [FIRST_SEED]]

Each of the 50 kills hits a new run with an empty cache, between its start-up and its last verdict.
The run clones a repository and has four trials: two cases, one with a pytest oracle and one with a
shell oracle, and two reviewers. Reviews and fixes are sandboxed commands that call a server on
loopback. Even seeds send SIGKILL to reviewproof alone, and odd ones to all its processes.
After each, no process may be left. The next run must give the undisturbed report (but for review
times), write no stored step again, pay only for missing steps and leave no temporary folder.
"""

import json
import random
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from reviewproof.util.files import remove_tree
from tests.support.drill import Drill, Service, undisturbed, write_drill


def killed(template, folder, seed, reference):
    """A run can be quicker than the undisturbed one. Then it is made again and killed sooner."""
    share = random.Random(seed).random()
    while True:
        remove_tree(folder)
        drill = Drill(template, folder)
        if drill.kill_at(share, reference, everything=seed % 2):
            return drill
        share *= 0.7


def main(kills=50, first_seed=0):
    failed, stored = [], Counter()
    with tempfile.TemporaryDirectory() as name, Service() as service:
        root = Path(name)
        template = write_drill(root / "template", root / "origin", service, ["pytest", "shell"])
        reference = undisturbed(Drill(template, root / "whole"))
        for seed in range(first_seed, first_seed + kills):
            drill = killed(template, root / "killed", seed, reference)
            stored[steps := len(drill.steps())] += 1
            print(f"seed {seed}: killed with {steps} steps stored", file=sys.stderr)
            try:
                drill.check_resumes(service, reference.report)
            except AssertionError:
                traceback.print_exc()
                print("left:", drill.leftovers(), drill.processes(), file=sys.stderr)
                failed.append(seed)
            finally:
                drill.end_processes()
    summary = {"kills": kills, "failed_seeds": failed, "steps": reference.steps}
    print(json.dumps(summary | {"kills_by_steps_stored": dict(sorted(stored.items()))}))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
