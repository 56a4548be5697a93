"""The logins of package indexes that the user's variables hold."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from reviewproof.sandbox.network.endpoints import Endpoint, endpoints_in
from reviewproof.sandbox.network.relay import Login
from reviewproof.util import secrets
from reviewproof.util.errors import StepError

ALLOW = "REVIEWPROOF_BUILD_ALLOW"
_URL = re.compile(r"""(?:([\w.-]+)=)?(https?://)(?:([^/\s]*)@)?([^\s,|"']+)""")


def login_variables(index: str) -> list[str]:
    """The variables in which uv looks for a named index's user name and password."""
    name = re.sub(r"\W", "_", index).upper()
    return [f"UV_INDEX_{name}_USERNAME", f"UV_INDEX_{name}_PASSWORD"]


def read_logins(text: str, named: Mapping[str, str], listed: Sequence[Endpoint]) -> list[Login]:
    """The logins for the addresses in the user's `text`, and for the indexes that a project names.

    Any commit can give a name a new address, so a login goes only to a host that is `listed`.
    """
    own = _URL.findall(text)
    given = {name: scheme + rest for name, scheme, _, rest in own if name}
    logins = list(_by_name({**named, **given}, listed))
    for _, scheme, login, rest in own:
        if login:
            user, _, password = secrets.remember(login).partition(":")
            logins.append(Login(scheme + rest, unquote(user), unquote(password)))
    for found in logins:
        secrets.remember(found.password)
    return logins


def _by_name(indexes: Mapping[str, str], listed: Sequence[Endpoint]) -> Iterator[Login]:
    for name, url in indexes.items():
        user, password = (os.environ.get(variable, "") for variable in login_variables(name))
        if not (user or password):
            continue
        url = _URL.sub(r"\2\4", url)
        hosts = endpoints_in(url)[:1]
        if not any(rule.admits(host) for rule in listed for host in hosts):
            raise StepError(
                "auth",
                "environment",
                f"the repository says that the index {name} is at {url}; if its login may go "
                f"there, add that address to {ALLOW}",
            )
        yield Login(url, user, password)
