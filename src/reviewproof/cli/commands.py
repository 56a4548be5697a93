"""Every command: its words, where its function lives, and one line of help."""

SUMMARY = "Score AI code reviewers by what happens when you act on their findings."

COMMANDS = {
    "demo": ("demo:demo", "Score sample reviewers on a bundled, made-up project."),
    "init": ("evaluate:init", "Write a reviewproof.toml for this repository."),
    "evaluate": ("evaluate:evaluate", "Go from this repository to a verdict; it resumes."),
    "doctor": ("doctor:doctor", "Check what this machine can run."),
    "import c-crab": ("exchange:import_c_crab", "Import c-CRAB's cases, oracles and results."),
    "import swe-care": ("exchange:import_swe_care", "Import SWE-CARE's cases."),
    "import martian": ("exchange:import_martian", "Import Martian's Code Review Bench."),
    "import reviews": ("exchange:import_reviews", "Import reviews that were made elsewhere."),
    "mine": ("mine:mine", "Make cases from a repository's merged PRs, or from its history."),
    "build": ("build:build", "Turn human comments into verified oracles."),
    "curate": ("curate:curate", "Accept, reject or write oracles in a local web page."),
    "audit": ("audit:audit", "Find weak oracles, by execution."),
    "run": ("run:run", "Review, fix, and run the hidden tests."),
    "replay": ("replay:replay", "Run stored fixes again and compare with the record."),
    "score": ("score:score", "Score stored reviews without execution."),
    "reward export": ("reward:export", "Write training samples from mined threads."),
    "reward train": ("reward:train", "Train a ranking model on those samples."),
    "report": ("report:report", "Say who is better, who is tied, and at what cost."),
    "compare": ("report:compare", "Show what B gained and lost against A."),
    "reviewers list": ("reviewers:versions", "List the reviewers and their versions."),
    "reviewers remove": ("reviewers:remove", "Take a reviewer out of the reports."),
    "advise": ("advise:advise", "List a reviewer's misses, and draft instructions."),
    "export": ("exchange:export", "Write the cases in another format."),
    "cache size": ("cache:size", "Show what the cache holds."),
    "cache prune": ("cache:prune", "Remove what was used least recently."),
}
