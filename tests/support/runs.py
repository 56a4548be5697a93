"""Running the shop benchmark, and looking at what was stored."""

from reviewproof.trials.run import run
from tests.support.shop import REPAIR

FINDS = """cmd:echo '{"findings": [{"message": "divides by zero"}]}'"""
REPAIRS = f"cmd:{REPAIR}"


def run_shop(shop, **options):
    defaults = {"reviewers": {"mine": FINDS}, "fixer": REPAIRS, "controls": ("off",)}
    return run(shop.path, shop.config(**defaults | options, folder=shop.folder))


def trial_of(shop, name="mine", repeat=0):
    return shop.bench.results(shop.id).trials(shop.bench.entrant(name))[repeat]


def stored_steps(shop, *steps):
    """Each step's file and when it was written, which moves if the step runs again."""
    folder = shop.bench.results(shop.id).folder
    paths = [p for step in steps or ("review", "fix", "verdict") for p in folder.glob(f"{step}/*")]
    return {(path, path.stat().st_mtime_ns) for path in paths if path.suffix == ".json"}
