"""The funnel: what each stage kept, dropped and cost, and how good the filter is."""

from collections import Counter
from collections.abc import Collection
from typing import get_args

from reviewproof.records import Funnel, FunnelStage
from reviewproof.records.mining import HistorySource, Mining
from reviewproof.store import Benchmark
from reviewproof.store.authoring import REJECTED, CaseBuild, CaseNotes, Progress, Stage

STAGES: tuple[Stage, ...] = get_args(Stage)


def update_funnel(bench: Benchmark) -> Funnel:
    """Count again over the whole benchmark, and store the result for reports.

    Until something is mined or built there is nothing to count, so an imported funnel stays.
    """
    builds: dict[str, CaseBuild] = {}
    judged: Counter[tuple[bool, bool]] = Counter()  # by the filter's word and the person's
    is_built = False
    for case in bench.cases():
        if case.source in get_args(HistorySource):  # the note `history` has their funnel
            continue
        notes = CaseNotes(bench, case.id)
        stored = notes.build()
        is_built |= stored is not None
        stored = stored or CaseBuild()
        comments = {c.id: stored.comments.get(c.id, Progress()) for c in case.comments}
        builds[case.id] = CaseBuild(comments=comments, usage=stored.usage)
        for comment, label in notes.labels().items():
            if verdict := comments.get(comment, Progress()).verdict:
                judged[verdict == "verifiable", label] += 1
    mining = bench.note("mining", Mining)
    if not is_built and mining is None:
        return bench.note("funnel", Funnel) or Funnel()
    hits = judged[True, True]
    kept, testable = hits + judged[True, False], hits + judged[False, True]
    stages = _sources(mining, builds.values())
    if is_built:
        stages += [_stage(stage, builds.values()) for stage in STAGES]
    funnel = Funnel(
        stages=(*stages, _oracles(bench, builds, is_built)),
        filter_labels=judged.total(),
        filter_precision=hits / kept if kept else None,
        filter_recall=hits / testable if testable else None,
    )
    bench.save_note("funnel", funnel)
    return funnel


def _sources(mining: Mining | None, builds: Collection[CaseBuild]) -> list[FunnelStage]:
    comments = sum(len(build.comments) for build in builds)
    stages = list(mining.stages()) if mining else []
    if not stages or (stages[-1].cases, stages[-1].comments) != (len(builds), comments):
        stages.append(FunnelStage(name="cases", cases=len(builds), comments=comments))
    return [stage.model_copy(update={"dollars": 0.0}) for stage in stages]


def _stage(stage: Stage, builds: Collection[CaseBuild]) -> FunnelStage:
    def is_past(progress: Progress) -> bool:
        return progress.state == "kept" or STAGES.index(progress.stage) > STAGES.index(stage)

    left = [sum(map(is_past, build.comments.values())) for build in builds]
    comments = [progress for build in builds for progress in build.comments.values()]
    dropped = Counter(p.reason for p in comments if p.stage == stage and p.state != "kept")
    usages = [*(build.usage for build in builds), *(progress.usage for progress in comments)]
    costs = [usage[stage].dollars for usage in usages if stage in usage]
    return FunnelStage(
        name=stage,
        cases=sum(map(bool, left)),
        comments=sum(left),
        dropped=dict(dropped.most_common()),
        dollars=None if None in costs else sum(filter(None, costs)),
    )


def _oracles(bench: Benchmark, builds: dict[str, CaseBuild], is_built: bool) -> FunnelStage:
    """The comments that have an oracle now, and how they differ from those of the row above."""
    left, added = [], 0
    dropped: Counter[str] = Counter()
    missing = "its oracle was deleted" if is_built else "no oracle yet"
    for case, build in builds.items():
        above = {c for c, got in build.comments.items() if got.state == "kept" or not is_built}
        oracles = bench.oracles(case, rejected=True)
        tested = {oracle.comment for oracle in oracles if oracle.decision != "rejected"}
        rejected = {oracle.comment for oracle in oracles} - tested
        left.append(len(tested))
        added += len(tested - above)
        dropped.update(REJECTED if comment in rejected else missing for comment in above - tested)
    return FunnelStage(
        name="benchmark",
        cases=sum(map(bool, left)),
        comments=sum(left),
        dropped=dict(dropped.most_common()),
        added=added,
        dollars=0,
    )
