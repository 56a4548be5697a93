"""Whether two names mean one model, or one vendor, across the spellings of hosts and gateways."""

import re

_FAMILIES = {
    "anthropic": r"claude|sonnet|opus|haiku|fable",
    "openai": r"(chat)?gpt|codex|o\d$",
    "google": r"gemini|(code)?gemma",
    "meta": r"(code)?llama",
    "alibaba": r"qwen|qwq",
    "deepseek": r"deepseek",
    "mistral": r"(mi[sx]|code?s|devs|magis|minis)tral",
    "xai": r"grok",
    "moonshot": r"kimi",
    "zhipu": r"glm",
}
_PROTOCOL = re.compile(r"^(openai|anthropic):|@https?://.*")
_HOST_PREFIX = re.compile(r"^(.*/)?(([a-z-]+\.)?(anthropic|openai|meta|mistral)\.)?")
_RELEASE = re.compile(r"([-@:](\d{8}|\d{4}-\d\d-\d\d|latest)|-v\d+:\d+|\[1m\])+$")
_ALIASES = {"sonnet", "opus", "haiku", "fable"}  # Claude Code's names for the newest of each


def vendor_of(name: str) -> str | None:
    """Who trained the model, going by the first family in its name."""
    for word in _words(name):
        for vendor, family in _FAMILIES.items():
            if re.match(family, word):
                return vendor
    return None


def same_model(one: str | None, other: str | None) -> bool:
    """Dated releases of a model count as that model. An unknown model is the same as none."""
    if not one or not other:
        return False
    a, b = _words(one), _words(other)
    shorter, longer = sorted((a, b), key=len)
    return a == b or (len(shorter) == 1 and shorter[0] in _ALIASES and shorter[0] in longer)


def same_vendor(one: str | None, other: str | None) -> bool:
    if not one or not other:
        return False
    a, b = vendor_of(one), vendor_of(other)
    return same_model(one, other) or (a is not None and a == b)


def _words(name: str) -> list[str]:
    name = _PROTOCOL.sub("", name.strip().lower())
    if not name.startswith("cmd:"):
        name = _RELEASE.sub("", _HOST_PREFIX.sub("", name))
    return re.findall(r"[^\W_]+", name)
