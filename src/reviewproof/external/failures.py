"""Name a failure from the words in which a tool passes on its service's error."""

import re

from reviewproof.external.launcher import Role
from reviewproof.util.errors import Fault, StepError
from reviewproof.util.text import error_line

# The first that fits is the name. A tool sizes its own requests, so it answers for the first two.
_KINDS = {
    "truncated": r"max_output_tokens|output token maximum",
    "too-long": r"prompt is too long|context.?(window|length)",
    "auth": r"\b40[13]\b|authenticat|(invalid|incorrect|expired) api key",
    "quota": r"\b402\b|quota|credit",
    "rate-limit": r"\b429\b|rate.?limit",
    "no-model": r"\b404\b|selected model|NotFoundError",
    "server": r"\b5\d\d\b|overloaded|high demand|InternalServer|ServiceUnavailable",
    "timeout": r"timed out|timeout",
    "unreachable": r"connect|error sending request",
}


def service_failure(said: str, role: Role) -> StepError:
    kind = next((k for k, words in _KINDS.items() if re.search(words, said, re.I)), "rejected")
    fault: Fault = role if kind in ("truncated", "too-long") else "provider"
    return StepError(kind, fault, one_line(said))


def one_line(said: str) -> str:
    return error_line(said, 400)
