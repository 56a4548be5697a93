from collections import Counter

from reviewproof.cli.app import WORK_REMAINS, show
from reviewproof.cli.options import Bench, Distributed, Format
from reviewproof.trials import replay as pipeline

_MOST_REASONS = 20


def replay(bench: Bench, /, *, format: Format = "table", options: Distributed | None = None) -> int:
    result = pipeline.replay(bench, (options or Distributed()).load())
    show(result, format, describe(result))
    return WORK_REMAINS if result.faults else 0


def describe(result: pipeline.ReplayResult) -> str:
    if not result.verdicts:
        return "There is no stored verdict to replay."
    cases = {verdict.case for verdict in result.verdicts}
    ran = [verdict for verdict in result.verdicts if verdict.observed]
    differing = [verdict for verdict in ran if not verdict.agrees]
    lines = [f"Rebuilt {len(result.environments)} of {len(cases)} cases."]
    if ran:
        agreeing = len(ran) - len(differing)
        share = agreeing * 1000 // len(ran) / 10  # rounded down, so that 100% means all
        lines.append(f"{agreeing} of {len(ran)} replayed verdicts match the record ({share:g}%).")
    lines += ["", "Different from the record:"] if differing else []
    for v in differing:
        change = f"recorded {v.recorded}, observed {v.observed}"
        lines.append(f"  {v.case} {v.oracle}, {v.reviewer}: {change}")
        lines += [f"    {v.reason}"] if v.reason else []
    return "\n".join([*lines, *_left_out(result)])


def _left_out(result: pipeline.ReplayResult) -> list[str]:
    left = [verdict for verdict in result.verdicts if verdict.observed is None]
    if not left:
        return []
    reasons = Counter((verdict.case, verdict.reason) for verdict in left)
    lines = ["", f"Not replayed, {len(left)} of {len(result.verdicts)} verdicts:"]
    lines += [f"  {case}: {reason}" for case, reason in list(reasons)[:_MOST_REASONS]]
    if len(reasons) > _MOST_REASONS:
        lines.append(f"  and {len(reasons) - _MOST_REASONS} more; `--format json` lists all")
    return lines
