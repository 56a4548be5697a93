"""Time the same run here and on Dask workers.

Usage, from the repository's root: python -m benchmarks.cluster [CASES]

By default 500 cases with four reviewers, so 2,000 trials, with shell oracles. Each run starts with
empty caches. The scheduler and its one-thread workers are processes on this machine's loopback.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.made_up import ROOT, make, run, show
from tests.support.cluster import Cluster


def main(cases=500):
    with tempfile.TemporaryDirectory() as name:
        show("here, one job", here := run(make(Path(name, "here"), cases, "shell"), 1))
        cluster = Cluster(Path(name))
        try:
            cluster.staff("a", "b", PYTHONPATH=str(ROOT))
            folder = make(cluster.private, cases, "shell")
            show("two workers", there := run(folder, 1, f"--cluster={cluster.address}"))
        finally:
            cluster.close()
    extra = (2 * there["seconds"] - here["seconds"]) / here["trials"]
    show("ratios", {"speed_up": here["seconds"] / there["seconds"], "extra_core_ms": extra * 1000})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
