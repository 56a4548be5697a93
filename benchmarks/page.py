"""Open and filter the page of 2,000 cases and six reviewers, offline, in Chromium.

Usage: python -m benchmarks.page BENCH   (BENCH from `reviewproof import c-crab`)
Its cases are repeated, and two reviewers are copied, so the texts have real sizes.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from reviewproof import load_report, render
from reviewproof.store import Benchmark
from tests.support.browser import chromium

CASES, RUNS = 2_000, 5
MAX_OPEN, MAX_STEP = 2_000, 100  # milliseconds
# Each step is timed in the page, up to the frame that shows it.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
SET = """const control = document.querySelector("[name={}]"); control.value = "{}";
control.dispatchEvent(new Event("input", {{ bubbles: true }}))"""
STEPS = {
    "filter": SET.format("missed", "codex"),
    "search": SET.format("search", "test the"),
    "case": 'document.querySelector("#grid a").click()',
}


def enlarged(source, folder):
    bench, entrants = Benchmark.create(folder), source.entrants()
    copies = [(e, e) for e in entrants]
    copies += [(e, e.model_copy(update={"name": f"{e.name}-2"})) for e in entrants[:2]]
    for _, entrant in copies:
        bench.save_entrant(entrant)
    for number, case in enumerate(islice(cycle(source.cases()), CASES)):
        name = f"{number}-{case.id}"
        bench.save_case(case.model_copy(update={"id": name, "group": name}))
        for oracle in source.oracles(case.id):
            bench.save_oracle(name, oracle)
        for original, entrant in copies:
            for trial in source.results(case.id).trials(original):
                copy = trial.model_copy(update={"case": name, "reviewer": entrant.name})
                bench.results(name).import_trial(entrant, copy)
    return bench


def measure(browser, path):
    """Milliseconds on the clock, and of the tab's CPU, which a busy machine hardly moves."""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Performance.enable")

        def cpu():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(1000 * m["value"] for m in metrics if m["name"] == "ProcessTime")

        page.goto(path.as_uri())
        times = {"open": page.evaluate(f"async () => {{ {PAINTED}; return performance.now() }}")}
        times["open, CPU"] = cpu()
        for name, step in STEPS.items():
            timed = f"const t = performance.now(); {step}; {PAINTED}; return performance.now() - t"
            before = cpu()
            times[name] = page.evaluate(f"async () => {{ {timed} }}")
            times[f"{name}, CPU"] = cpu() - before
        assert page.get_by_role("dialog").is_visible()
        return times


def timings(bench, path):
    report = load_report(bench.path)
    path.write_text(render(report, "html"))
    with chromium() as browser:
        runs = [measure(browser, path) for _ in range(RUNS)]
    times = {name: round(median(run[name] for run in runs)) for name in runs[0]}
    size = f"{report.cases} cases, {len(report.reviewers)} reviewers"
    print(f"{size}, {path.stat().st_size / 1e6:.0f} MB: {times} ms")
    return times


def main(source, scratch):
    small = timings(source, scratch / "small.html")
    large = timings(enlarged(source, scratch / "large"), scratch / "large.html")
    print("ratios:", {name: round(large[name] / small[name], 1) for name in large})
    return int(large["open"] > MAX_OPEN or max(large["filter"], large["search"]) > MAX_STEP)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Benchmark(sys.argv[1]), Path(folder)))
