"""From the config to the entrants of a run. All set-up errors are raised here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from reviewproof.contracts import Services, Spec
from reviewproof.engine import plugins
from reviewproof.engine.context import Context
from reviewproof.engine.executor import Tool
from reviewproof.records import Case, Entrant, Profile, Review
from reviewproof.records.scores import delivered
from reviewproof.reviewers.controls import CONTROLS, Control, control_review
from reviewproof.trials.installed import as_installed
from reviewproof.trials.reviews import ReviewHistory
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate


@dataclass(frozen=True)
class LoadedEntrant:
    """An entrant with its tools. `ready` gives a case's existing review, if it has one."""

    entrant: Entrant
    fixer: Tool
    reviewer: Tool | None = None
    ready: Callable[[Case], Review | None] | None = None
    filter: Tool | None = None
    history: ReviewHistory = field(default_factory=ReviewHistory)

    @property
    def tools(self) -> list[Tool]:
        return [tool for tool in (self.reviewer, self.filter, self.fixer) if tool]


def line_up(context: Context) -> list[LoadedEntrant]:
    """Load the config's reviewers and fixer, and add the controls."""
    config = context.config
    if not config.reviewers and not (config.controls and config.fixer):
        return []
    if config.fixer is None:
        raise InputError("no fixer: pass `--fixer SPEC`, such as suggestions or cmd:TEXT")
    fixer = plugins.open_tool("fixer", plugins.parse_spec("fixer", config.fixer), context.services)
    loaded = [
        entrant
        for name, entry in config.reviewers.items()
        for entrant in _reviewers(context, plugins.parse_spec(name, entry), fixer)
    ]
    loaded += _controls(context, fixer)
    _check_names(context, [one.entrant for one in loaded])
    return loaded


def _entrant(
    context: Context, name: str, reviewer: Profile, fixer: Tool, **more: object
) -> Entrant:
    fields = {
        "name": name,
        "reviewer": reviewer,
        "fixer": _as_run(context, fixer.profile),
        "repeats": context.config.repeats or 1,
        "until_decided": context.config.margin / 100 if context.config.until_decided else None,
    }
    entrant = validate(Entrant, fields | more, f"the reviewer {name!r}")
    # A smaller run never hides stored repeats, nor that an earlier run could stop early.
    known = context.bench.entrant(name)
    if known is None or known.key != entrant.key:
        return entrant
    margin = known.until_decided if entrant.until_decided is None else entrant.until_decided
    kept = {"repeats": max(known.repeats, entrant.repeats), "until_decided": margin}
    return entrant.model_copy(update=kept)


def _as_run(context: Context, profile: Profile) -> Profile:
    confined = profile.confined and context.config.sandbox != "none"
    return as_installed(context, profile).model_copy(update={"confined": confined})


def _reviewers(context: Context, spec: Spec, fixer: Tool) -> Iterator[LoadedEntrant]:
    options = dict(spec.options)
    judge = options.pop("judge", None)
    reviewer, ready = None, None
    more: dict[str, object] = {"max_findings": context.config.max_findings}
    if origin := _imported(context, spec):
        profile = origin.reviewer.model_copy(update={"kind": "imported"})
        ready = partial(_imported_review, context, origin.name)
    else:
        if spec.kind == "hosted" and context.config.cluster:
            raise InputError(f"{spec.name}: a mirror serves one machine; run it without a cluster")
        bare = Spec(spec.name, spec.kind, spec.argument, options)
        reviewer = plugins.open_tool("reviewer", bare, context.services)
        profile = _as_run(context, reviewer.profile)
        more["outside"] = plugins.outside_reach(bare, profile)
    entrant = _entrant(context, spec.name, profile, fixer, **more)
    history = ReviewHistory(
        retry_failed=context.config.retry_failed, has_delivered=_has_delivered(context, entrant)
    )
    yield LoadedEntrant(entrant, fixer, reviewer, ready, history=history)
    if judge is not None:
        name, settings = (
            f"{spec.name}+judge",
            judge if isinstance(judge, Mapping) else {"model": judge},
        )
        marker = Tool.open(
            name, "mark", partial(_judge_filter, settings, profile), context.services
        )
        entrant = _entrant(context, name, profile, fixer, filter=marker.profile, **more)
        yield LoadedEntrant(entrant, fixer, reviewer, ready, marker, history)


def _judge_filter(settings: Mapping[str, object], reviewer: Profile, services: Services) -> object:
    from reviewproof.reviewers.judge_filter import JudgeFilter

    return JudgeFilter(settings, reviewer, services)


def _has_delivered(context: Context, entrant: Entrant) -> bool:
    """Whether this reviewer has a usable review on any case, under any fixer it is stored with."""
    known = context.bench.entrant(entrant.name)
    same = known if known and known.reviewer == entrant.reviewer else entrant
    trials = (
        t for case in context.bench.case_ids() for t in context.bench.results(case).trials(same)
    )
    return any(trial.review and delivered(trial.review) for trial in trials)


def _imported(context: Context, spec: Spec) -> Entrant | None:
    """`imported:NAME`, or the bare name of reviews that were imported."""
    if spec.kind != "imported":
        entrant = context.bench.entrant(spec.name) if spec.kind == spec.name else None
        is_bare = not spec.argument and entrant and entrant.reviewer.kind == "imported"
        return entrant if is_bare else None
    name = spec.argument or spec.name
    entrant = context.bench.entrant(name)
    if entrant is None or not any(
        context.bench.imported_review(c, name) for c in context.case_ids()
    ):
        raise InputError(f"{context.bench.path} holds no imported findings of {name!r}")
    return entrant


def _imported_review(context: Context, name: str, case: Case) -> Review | None:
    return context.bench.imported_review(case.id, name)


def _controls(context: Context, fixer: Tool) -> Iterator[LoadedEntrant]:
    for control in _chosen_controls(context, fixer):
        profile = Profile(kind=f"control-{control}")
        entrant = _entrant(context, f"control-{control}", profile, fixer, control=control)
        yield LoadedEntrant(entrant, fixer, ready=partial(control_review, control))


def _chosen_controls(context: Context, fixer: Tool) -> list[Control]:
    """A paid fixer may repair a bug unprompted, so `generic` runs with it. `none` is free."""
    asked = context.config.controls
    if asked is None:
        return ["none", "generic"] if fixer.profile.paid else list(CONTROLS)
    names = {name.strip().lower() for entry in asked for name in entry.split(",")}
    if unknown := names - {*CONTROLS, "all", "off"}:
        raise InputError(f"unknown control {min(unknown)!r}; use none, generic, human, all or off")
    return [control for control in CONTROLS if names & {control, "all"}]


def _check_names(context: Context, entrants: list[Entrant]) -> None:
    seen = set()
    for entrant in entrants:
        if entrant.name.lower() in seen:  # some file systems ignore letter case
            raise InputError(f"two reviewers are named {entrant.name}")
        seen.add(entrant.name.lower())
        known = context.bench.entrant(entrant.name)
        kind = known.reviewer.kind if known else None
        if kind in ("recorded", "imported") and entrant.reviewer.kind != kind:
            raise InputError(
                f"{entrant.name} names {kind} results, which a run would hide; "
                f"choose another name, as in `--reviewer my-{entrant.name}=SPEC`"
            )
