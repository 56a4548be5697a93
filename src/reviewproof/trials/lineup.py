"""From the config to the contestants of a run. All set-up errors are raised here."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from reviewproof.contracts import Fixer, Reviewer, ReviewFilter, Spec
from reviewproof.engine import plugins
from reviewproof.engine.context import Context
from reviewproof.records import Case, Entrant, Profile, Review
from reviewproof.reviewers.controls import CONTROLS, Control, control_review
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate

log = logging.getLogger(__name__)

# Reviews that exist already. None means that there is none for the case.
ReadyReviews = Callable[[Case], Review | None]


@dataclass(frozen=True)
class Contestant:
    entrant: Entrant
    fixer: Fixer
    reviewer: Reviewer | None = None
    ready: ReadyReviews | None = None
    filter: ReviewFilter | None = None

    @property
    def waits(self) -> bool:
        """Whether any of its steps waits on a model."""
        return any(part.profile.paid for part in (self.reviewer, self.filter, self.fixer) if part)


def line_up(context: Context) -> list[Contestant]:
    config = context.config
    if not config.reviewers and not (config.controls and config.fixer):
        return []
    if config.fixer is None:
        raise InputError("no fixer: pass `--fixer SPEC`, such as suggestions or cmd:TEXT")
    fixer = plugins.load("fixer", plugins.parse_spec("fixer", config.fixer), context.services)
    contestants = [
        contestant
        for name, entry in config.reviewers.items()
        for contestant in _reviewers(context, plugins.parse_spec(name, entry), fixer)
    ]
    contestants += _controls(context, fixer)
    _check_names(context, contestants)
    return contestants


def _entrant(
    context: Context, name: str, reviewer: Profile, fixer: Fixer, **more: object
) -> Entrant:
    fields = {
        "name": name,
        "reviewer": reviewer,
        "fixer": _as_run(context, fixer.profile),
        "repeats": context.config.repeats or 1,
    }
    entrant = validate(Entrant, fields | more, f"the reviewer {name!r}")
    # A smaller run never hides repeats that are already stored.
    known = context.bench.entrant(name)
    if known and known.key == entrant.key and known.repeats > entrant.repeats:
        return entrant.model_copy(update={"repeats": known.repeats})
    return entrant


def _as_run(context: Context, profile: Profile) -> Profile:
    confined = profile.confined and context.config.sandbox != "none"
    return profile.model_copy(update={"confined": confined})


def _reviewers(context: Context, spec: Spec, fixer: Fixer) -> Iterator[Contestant]:
    options = dict(spec.options)
    judge = options.pop("judge", None)
    reviewer, ready = None, None
    if origin := _imported(context, spec):
        profile = origin.reviewer.model_copy(update={"kind": "imported"})
        ready = partial(_imported_review, context, origin.name)
    else:
        bare = Spec(spec.name, spec.kind, spec.argument, options)
        reviewer = plugins.load("reviewer", bare, context.services)
        profile = _as_run(context, reviewer.profile)
    yield Contestant(_entrant(context, spec.name, profile, fixer), fixer, reviewer, ready)
    if judge is not None:
        from reviewproof.reviewers.judge_filter import JudgeFilter

        settings = judge if isinstance(judge, Mapping) else {"model": judge}
        marker = JudgeFilter(settings, profile, context.services)
        entrant = _entrant(context, f"{spec.name}+judge", profile, fixer, filter=marker.profile)
        yield Contestant(entrant, fixer, reviewer, ready, marker)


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


def _controls(context: Context, fixer: Fixer) -> Iterator[Contestant]:
    for control in _chosen_controls(context, fixer):
        profile = Profile(kind=f"control-{control}")
        entrant = _entrant(context, f"control-{control}", profile, fixer, control=control)
        yield Contestant(entrant, fixer, ready=partial(_control_review, context, control))


def _control_review(context: Context, control: Control, case: Case) -> Review:
    return control_review(control, case.with_bugs(context.bench.oracles(case.id)))


def _chosen_controls(context: Context, fixer: Fixer) -> list[Control]:
    asked = context.config.controls
    if asked is None:
        # `none` never calls the fixer. The others are free only if the fixer is known to be.
        if not fixer.profile.paid:
            return list(CONTROLS)
        log.info("`--controls all` adds two controls, at two more fixer calls for each case")
        return ["none"]
    names = {name.strip().lower() for entry in asked for name in entry.split(",")}
    if unknown := names - {*CONTROLS, "all", "off"}:
        raise InputError(f"unknown control {min(unknown)!r}; use none, generic, human, all or off")
    return [control for control in CONTROLS if names & {control, "all"}]


def _check_names(context: Context, contestants: list[Contestant]) -> None:
    seen = set()
    for entrant in (contestant.entrant for contestant in contestants):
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
