"""`demo`: the whole job on a made-up project. Only the data is made up; every test really runs."""

import logging
from pathlib import Path

from reviewproof.authoring.audit import audit
from reviewproof.demo.project import write_project
from reviewproof.engine.config import Config
from reviewproof.report.load import load_report
from reviewproof.report.schema import Report
from reviewproof.sandbox import choose_sandbox
from reviewproof.scoring.score import score
from reviewproof.store import Benchmark
from reviewproof.trials.run import run
from reviewproof.util.choices import SandboxChoice
from reviewproof.util.errors import InputError, SetupError, StepError
from reviewproof.util.files import temporary_folder

log = logging.getLogger(__name__)

NOTICE = (
    "This is made-up data: the project, its comments and every reviewer but ruff were written for "
    "the demo. The fixes and tests really ran."
)
_SCRIPTED = "reviewproof.demo.reviewer:ScriptedReviewer"
_REVIEWERS = {"thorough": _SCRIPTED, "own-words": _SCRIPTED, "hasty": _SCRIPTED, "ruff": "ruff"}


def run_demo(into: Path | str | None = None, config: Config | None = None) -> Report:
    """Run, audit and score the demo, and return its report.

    Args:
        into: The folder to keep it in; by default a temporary one.
        config: Only its sandbox, image, jobs and cache are used.

    Example:
        >>> run_demo().summary[0]
    """
    if into is None:
        with temporary_folder() as folder:
            return run_demo(folder / "demo", config)
    given = config or Config()
    machine = given.model_dump(include={"image", "jobs", "cache"})
    config = create_demo(into).model_copy(update=machine | {"sandbox": _sandbox(given)})
    # Harm and the audit are shown on two cases only, to keep a first look short.
    few = config.model_copy(update={"case": ("*larder-[28]@*",), "repeats": 1})
    for part in (config.model_copy(update={"harm": False}), few):
        for fault in run(into, part).faults:
            raise StepError(fault.kind, fault.fault, fault.message)
    audit(into, few)
    score(into, config)
    return load_report(into, config)


def create_demo(folder: Path | str) -> Config:
    """Write the demo's benchmark without running it, and return the config that runs it.

    Args:
        folder: A new folder, or one that holds the demo.

    Example:
        >>> run("demo", create_demo("demo"))
    """
    with Benchmark.filling(folder, NOTICE) as bench:
        if bench.manifest.notice != NOTICE:
            raise InputError(f"{folder} is another benchmark; give the demo a folder of its own")
        write_project(bench)
    scorers = {"rules": "rules", "text": "text"}
    return Config(reviewers={**_REVIEWERS}, fixer="suggestions", harm=True, scorers={**scorers})


def _sandbox(config: Config) -> SandboxChoice:
    """Choose the demo's sandbox. `auto` takes no container, which would need a download."""
    if config.sandbox != "auto":
        return config.sandbox
    try:
        choose_sandbox("bubblewrap", config.cache / "work")
    except SetupError:
        log.warning("bubblewrap can't run here, so the demo runs its own code with no sandbox")
        return "none"
    return "bubblewrap"
