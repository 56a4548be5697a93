"""Does the head fail for the comment's reason, or does the test merely not get to run?"""

import re

from reviewproof.engine.subject import Subject
from reviewproof.records import Verdict

_MISSING_MODULE = re.compile(
    r"^(?:E +ModuleNotFoundError: No module named '|(?: +|Error: )Cannot find (?:module|package) "
    r"'(?:[^'\n]*/)?(?=[^'/\n]+'))([\w-]+)",
    re.MULTILINE,
)
_ABOUT_LOADING = re.compile(r"\bimport|syntax|circular|compile|NameError", re.IGNORECASE)
_ABOUT_HANGING = re.compile(r"\bhang|infinite|for ?ever|never (end|return|stop)|deadlock", re.I)


def crash_only(subject: Subject, on_head: Verdict) -> str | None:
    """Flag a test that only fails to load, unless the comment is about loading."""
    said = subject.comment.text if subject.comment else ""
    missing = _MISSING_MODULE.search(on_head.output)
    if missing and missing[1].lower() not in said.lower():
        return f"the head fails because the module {missing[1]} is missing"
    if on_head.outcome != "errored":
        return None
    reason = on_head.reason or "no result"
    concern = _ABOUT_HANGING if "timed out" in reason else _ABOUT_LOADING
    return None if concern.search(said) else f"no test gets to run on the head: {reason}"
