"""What a bot's prose says, judged sentence by sentence. What is in doubt is a claim."""

import re
from collections.abc import Iterable
from typing import Literal

from reviewproof.forge.bots.markup import heading, is_code, plain

# A claim is about the code. `clean` says that nothing was found, and `summary` describes the
# change. The others are about the bot itself; a `notice` says nothing of this review.
Kind = Literal["claim", "clean", "summary", "working", "skipped", "quota", "notice"]
STATUSES = ("working", "skipped", "quota")

_MAX_SENTENCE = 600  # characters that are looked at
_BREAK = re.compile(
    r"(?<=[.!?;])\s+|\s[-\u2013\u2014]\s|,?\s(?=(?:but|however|although|except|apart from)\b)", re.I
)
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|\u201c[^\u201d]*\u201d|\]\([^()]*\)|https?://\S+")


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_ALLOWANCE = r"(limits?|quotas?|credits?|allowance|budget|cap|reviews)\b"
_SPENT = r"(reached|exceeded|exceeds|hit|exhausted|used up|used all|out of|depleted)\b"
_REVIEW = r"(reviews?|reviewing|analysis|scan)\b"
_THIS = r"(pull request|merge request|pr|mr|diff|commit|changes?|files?)\b"
# A notice ends with its verb, or goes on to say where or why.
_REASON = r"(?=\s*([^\w\s]|$)| (because|as|since|due|for|on|in|at|after|until|with|to)\b)"
_QUOTA = _any(
    rf"^(sorry\W+)?(@\S+,? )?(you|your|we|@\S+|this (org\w*|account|repo\w*|team|workspace))\b"
    rf"('ve|'re)?( \w+)?( (have|has|are|is))?( run)? {_SPENT}.{{0,50}}\b{_ALLOWANCE}",
    rf"^(\w+ ){{0,3}}{_ALLOWANCE}( for [\w ]{{1,30}})?"
    rf"( (has|have) been| is| are| was)? {_SPENT}\W*$",
    rf"\b{_REVIEW}.{{0,60}}\b(rate.limited|{_SPENT}.{{0,30}}\b(quota|credits|usage limit))",
    r"\b(no|out of|insufficient) (\w+ )?(credits|reviews)( left| remaining|\W*$)",
    rf"^(usage|spend\w*|review) {_ALLOWANCE} {_SPENT}",
    rf"\b(because|as|since) your .{{0,40}}\b{_ALLOWANCE}( \w+){{0,2}} {_SPENT}",
    r"^((you|we)('re|'ve| are| have)( being| been)? rate.limited|too many requests)\W*$",
)
_SKIPPED = _any(
    rf"^(\w+ ){{0,3}}{_REVIEW}( (was|were|is|are|has been|have been))?( \w+ly)? "
    r"(skipped|failed|paused|disabled|cancell?ed|aborted|suspended|unavailable|timed out"
    rf"|turned off|not (available|enabled|run|performed)){_REASON}",
    rf"^(\w+ ){{0,3}}{_REVIEW} (could not be|encountered)",
    rf"^(this|the|your) {_THIS} (was|is|has|will)(n't| not)( be| been)? reviewed{_REASON}",
    r"^\w+ is(n't| not) (enabled|installed|set up|configured) (for|on|in) (this|your) (repo|org)",
    r"^too many (\w+ ){1,3}(for|to) review|\b(n't|not) have an? (\w+ )?(seat|licen[sc]e)\b",
    rf"\berror (\w+ )?(while|during) (reviewing|(\w+ )?{_REVIEW})",
    r"^(failed|unable) to generate (\w+ )?(suggestions|comments|feedback)",
    r"\b(unable to|(wasn't|not) able to|could ?n[o']t|can ?n?[o']t|failed to|won't|did ?n[o']t) "
    r"(review\b|be reviewed|(complete|finish|start|generate|run|perform) (\w+ ){0,2}review)",
    rf"^skipp(ed|ing) (\w+ ){{0,2}}({_REVIEW}|{_THIS})",
    rf"^(sorry\W+)?(this|the|your) {_THIS} (is|are|was|has|exceeds) "
    rf"(too (large|big|many)|larger than|.{{0,30}}\b(review|size|plan) limit)",
    r"\b(your|the|free) (\w+ )?(trial|subscription) (has |is )?(ended|expired|over)\W*$",
    r"^\w+ (encountered an error|(couldn't|failed to) run)(\W*$| (and|while) )",
    r"^something went wrong|^no (reviewable )?files to review",
)
_WORKING = _any(
    rf"^(\w+ ){{0,3}}{_REVIEW}( (is|has been|has|was))? "
    r"(in progress|triggered|started|queued|under ?way|running|coming)",
    rf"^(preparing|starting|running) (\w+ ){{0,2}}{_REVIEW}\W*$",
    rf"^(i'm |i am |\w+ is )?(currently |now )?(reviewing|analy[sz]ing) (\w+ ){{0,2}}{_THIS}",
)
_FAULTS = (
    r"(issues?|bugs?|problems?|comments?|concerns?|findings?|feedback|suggestions?|defects?"
    r"|objections?|regressions?|vulnerabilit\w+)\b"
)
# The rest of the sentence may say where nothing was found, and no more.
_WHERE = (
    r"( (were|was|are|is|have been))?( (found|detected|identified|generated|spotted|noted))?"
    r"( (to (provide|report|flag|add|raise|address|offer|share)|here|from me|at this time))?"
    r"( (in|on|with|for|across)( [\w-]+){1,5})?\W*$"
)
_CLEAN = _any(
    rf"(^|\b(found|find|have|has|see|saw|generated|identified|detected|spotted|reviewed|are|were)"
    rf",? )(no|zero|0) ([\w-]+,? ){{0,3}}{_FAULTS}( or (\w+ )?\w+)?{_WHERE}",
    rf"(n't|not) (find|see|spot|identify|detect|have|notice) any(thing| ([\w-]+ ){{0,3}}{_FAULTS})"
    rf"( \w+)?{_WHERE}",
    rf"\bnothing (\w+ )?(to (flag|report|add|fix|comment on)|stood out|stands out|found){_WHERE}",
    r"(\blooks? (good|great|fine|correct|solid|clean)( to me| overall)?|\blgtm|^all (good|clear)"
    r"|^approved|(^|\b(is|are) )(safe|ready|good) to (merge|go|ship)|^ship it)\W*$",
)
_PARTLY = _any(r"\b(otherwise|other|else|the rest|apart|aside|besides|further|once|after)\b")
_DESCRIBES = _any(
    rf"^(overall\W+)?(this|these|the) (\w+ )?({_THIS}|patch|update|refactor\w*) (\w+ly )?"
    r"(add|introduce|implement|refactor|update|remove|rename|replace|move|fix|improve|bump"
    r"|extend|migrate|simplif|address|change|modif|enhance|include|make|switch|document)",
    r"^(it (also )?)?(adds|introduces|implements|refactors|updates|removes|renames|replaces|moves"
    r"|fixes|improves|bumps)\b",
    r"\b(is|are) (\w+ and )?(well[- ]\w+|clean|clear|correct|sound|solid|straightforward)"
    r"( and [\w -]{1,30})?\W*$",
)
_COURTESY = _any(
    r"^(hey|hi|hello|thanks|thank you|sorry)\b[^,:]{0,50}$|^(great|nice|good) (job|work)\W*$",
    r"^\w+('ve| have| has)? (reviewed|checked|went through|looked at) "
    rf"(\w+ ){{0,6}}{_THIS}\W*$",
    r"^checked for\b|^generated (with|by)\b|^(learn|read) more\b|\breact with\b|^reviewed commit\b",
    rf"^(\w+ )?{_REVIEW} (is )?(complete|completed|finished|done)\W*$|^claude finished\b",
    rf"^(i |we )?(found|left|have) (\d+|a few|some|one|two|three) (\w+ )?{_FAULTS}\W*$",
)
_CONDITION = _any(r"(when|whenever|if|unless|after|once|while|on|a|an(?! error)|every|each)\b")
_CONTRAST = _any(r"\b(but|however|though|although|except|unfortunately)\b")
_DEFECT = _any(
    r"\.\w{1,5}:\d|\blines? \d",
    r"\b(bugs?|leak\w*|crash\w*|never|wrong\w*|incorrect\w*|broken|breaks?|races?|unsafe|inject\w*"
    r"|overflow\w*|deadlock\w*|null|unhandled|unchecked|off.by.one|regress\w*|vulnerab\w*)\b",
)
_ADVICE = _any(r"\b(should|must|consider|needs?|missing|fails?|without|not|\w+n't|twice|risk\w*)\b")
_SERVICE = _any(
    r"\b(review\w*|pull requests?|prs?|plans?|upgrad\w+|bill\w+|admin\w*|settings?|dashboard"
    r"|usage|limits?|credits?|quotas?|subscri\w+|support|contact|please|try|wait|docs)\b"
)
_ACCOUNT = _any(
    r"\b(limits?|quotas?|credits?|allowance|plans?|upgrad\w+|billing|subscri\w+|seats?|trial"
    r"|skipp\w+|paused|went wrong)\b"
)
_PLACE = _any(r"\.\w{1,5}:\d|\blines? \d")
_CODE = _any(r"`[^`@/][^`]*`|\w\.[a-z]{1,4}\b|\w_\w|\w\(\)|\b(should|consider|missing)\b")
_COUNT = _any(
    rf"\b(found|generated|posted) [1-9]\d* (\w+ )?{_FAULTS}",
    r"comments posted: [1-9]|\b[1-9]\d* comments? added",
)
_WAIT = re.compile(r"\b(\d{1,4}|an?) (second|minute|hour|day)s?\b", re.I)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}


def judge(lines: Iterable[str]) -> Kind:
    """Say what the lines amount to. One sentence that claims something makes them a claim."""
    judged = _sentences(lines)
    kinds = [kind for kind, _ in judged]
    claims = [(index, text) for index, (kind, text) in enumerate(judged) if kind == "claim"]
    if status := _opening_status(judged):  # what follows a notice explains it
        return "claim" if any(_is_about_code(text) for _, text in claims) else status
    verdicts = [
        i for i, (k, text) in enumerate(judged) if k == "clean" and not _PARTLY.search(text)
    ]
    if verdicts and kinds[0] == "summary":  # a description goes on until the verdict
        claims = [(i, text) for i, text in claims if i > verdicts[-1] or _has_doubt(text)]
    if any(not (verdicts and text.endswith("!") and _is_slight(text)) for _, text in claims):
        return "claim"
    order: tuple[Kind, ...] = ("quota", "skipped", "working", "clean", "summary")
    return next((kind for kind in order if kind in kinds), "notice")


def status_in(lines: Iterable[str], *, anywhere: bool = False) -> Kind | None:
    """The status with which the lines open, or with `anywhere`, that any sentence gives."""
    judged = _sentences(lines)
    return _opening_status([one for one in judged if one[0] in STATUSES] if anywhere else judged)


def points_at_code(text: str) -> bool:
    """Whether a text shows that it is no notice: it names a place, some code or a fault."""
    for line in re.sub(r"\]\([^()]*\)|https?://\S+", "", text).splitlines():
        for sentence in _BREAK.split(line[:_MAX_SENTENCE]):
            is_own = _SERVICE.search(sentence) or _ACCOUNT.search(sentence)
            has_cue = _DEFECT.search(sentence) or _CODE.search(sentence)
            if _PLACE.search(sentence) or (has_cue and not is_own):
                return True
    return False


def is_about_account(text: str) -> bool:
    """Whether a text of an unknown shape may say why there is no review."""
    return bool(_ACCOUNT.search(text)) and not points_at_code(text)


def promises_findings(text: str) -> bool:
    return bool(_COUNT.search(text))


def stated_wait(text: str) -> float | None:
    """The seconds for which a quota notice says to wait."""
    asked = re.search(r"\b(wait|in|after) \W*((\d+|an?) (second|minute|hour|day)[^.\n]*)", text)
    parts = _WAIT.findall(asked[2]) if asked else []
    return sum(int(n if n.isdigit() else 1) * _SECONDS[unit.lower()] for n, unit in parts) or None


def _opening_status(judged: list[tuple[Kind, str]]) -> Kind | None:
    kinds = [kind for kind, text in judged if not (kind == "claim" and _is_slight(text))]
    if not kinds or kinds[0] not in STATUSES:
        return None
    return "quota" if "quota" in kinds else kinds[0]


def _is_slight(sentence: str) -> bool:
    """A few words beside a notice or a verdict, such as "Draft detected" or "Keep it up"."""
    return 0 < len(sentence.split()) <= 3 and not _has_doubt(sentence) and "`" not in sentence


def _is_about_code(sentence: str) -> bool:
    is_off_topic = len(sentence.split()) >= 8 and not _SERVICE.search(sentence)
    return is_off_topic or bool(_DEFECT.search(sentence))


def _has_doubt(sentence: str) -> bool:
    return any(cue.search(sentence) for cue in (_CONTRAST, _DEFECT, _ADVICE))


def _sentences(lines: Iterable[str]) -> list[tuple[Kind, str]]:
    """Each sentence that says something, with its kind. A title alone claims nothing."""
    judged: list[tuple[Kind, str]] = []
    for line in lines:
        title = heading(line)
        if is_code(line):
            judged.append(("claim", ""))
            continue
        for sentence in _BREAK.split(plain(line) if title is None else title):
            kind = _kind(sentence[:_MAX_SENTENCE])
            is_label = title is not None or sentence.endswith(":")
            if kind != "notice" and not (is_label and kind == "claim" and not _has_doubt(sentence)):
                judged.append((kind, sentence))
    return judged


def _kind(sentence: str) -> Kind:
    """Classify a sentence, ignoring what stands in quotes or as code."""
    said = re.sub(r"^[^\w@]+", "", _QUOTED.sub("_", sentence)).replace("[", "")
    if not re.search(r"\w", said):
        return "notice"
    statuses: dict[Kind, re.Pattern[str]] = {
        "quota": _QUOTA,
        "skipped": _SKIPPED,
        "working": _WORKING,
    }
    for kind, pattern in statuses.items():
        if pattern.search(said) and not (_DEFECT.search(sentence) or _CONDITION.match(said)):
            return kind
    if clean := _CLEAN.search(said):
        return "claim" if _has_doubt(said[: clean.start()].removesuffix("did")) else "clean"
    if _COURTESY.search(said):
        return "notice"
    # A change may fix a bug. One that introduces a bug is being faulted.
    faulted = _DEFECT.search(sentence) and not re.search(r"\b(fix|address)", said, re.I)
    if _DESCRIBES.search(said) and not (faulted or _CONTRAST.search(said) or _ADVICE.search(said)):
        return "summary"
    return "claim"
