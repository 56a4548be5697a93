"""From what a user types to a forge, its API and a repository."""

import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from reviewproof.records import Change
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, MissingKey, SetupError

ForgeKind = Literal["github", "gitlab"]

TOKEN_VARIABLES = {"github": "GITHUB_TOKEN", "gitlab": "GITLAB_TOKEN"}
TOKEN_NEEDS = {
    "github": "read access to the repository's contents, pull requests and issues",
    "gitlab": "the scopes read_api and read_repository",
}
_SCP = re.compile(r"[\w.-]+@([\w.-]+):(?!//)(.+)")
_PULL = re.compile(r"(?:/pull/|/merge_requests/|[#!])(\d{1,9})(?:/|$)")


@dataclass(frozen=True)
class Address:
    kind: ForgeKind
    api_url: str
    repo: str
    pull: int | None = None  # when the URL was a PR's

    def token(self) -> str:
        variable = TOKEN_VARIABLES[self.kind]
        token = os.environ.get(variable, "").strip()
        if not token and self.kind == "github":
            token = os.environ.get("GH_TOKEN", "").strip()
        if not token:
            raise MissingKey(f"set {variable} to a token with {TOKEN_NEEDS[self.kind]}")
        if not re.fullmatch(r"[!-~]+", secrets.remember(token)):
            raise SetupError(f"{variable} holds spaces or other characters that no token has")
        return token


def parse_address(text: str, api_url: str | None = None, kind: ForgeKind | None = None) -> Address:
    """`text` is owner/name, or the URL of a repository, of its clone or of one of its PRs."""
    site, path = site_and_path(text.strip())
    api = _split(api_url.strip()) if api_url else None
    kind = kind or _kind(site, api, path)
    if site and api and kind == "gitlab":  # a GitLab may be served below a prefix
        path = path.removeprefix(api.path.removesuffix("/api/v4") + "/")
    pull = _PULL.search(path)
    parts = re.split(r"/-/|/merge_requests\b|[#!]", path)[0].strip("/").split("/")
    if kind == "github" and site is not None:
        parts = parts[:2]
    repo = "/".join(parts).removesuffix(".git")
    try:
        Change(repo=repo, pr_number=0, head="0" * 40)
    except ValueError:
        repo = ""
    if not repo or (kind == "github" and len(parts) != 2):
        raise InputError("name the repository as owner/name, or give its URL")
    root = api or site or urlsplit(f"https://{secrets.forge_host(kind) or f'{kind}.com'}")
    if root.scheme == "http" and root.hostname not in ("127.0.0.1", "localhost", "::1"):
        root = api or root._replace(scheme="https")  # only `api_url` sends a token unencrypted
    return Address(kind, _endpoint(kind, root), repo, int(pull[1]) if pull else None)


def site_and_path(text: str) -> tuple[SplitResult | None, str]:
    if scp := _SCP.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2]}"
    if text.startswith("ssh://"):  # the port of SSH is not that of the API
        text = re.sub(r"^ssh://(?:[^@/]*@)?([^:/]*)(?::\d+)?", r"https://\1", text)
    elif "://" not in text:
        if not re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?/[^/]+/[^/]", text):
            return None, text
        text = f"https://{text}"
    url = _split(text)
    return url._replace(path=""), url.path


def _split(text: str) -> SplitResult:
    """Split a URL, dropping its credentials so that no message repeats them."""
    try:
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            host = url.netloc.rpartition("@")[2].lower()
            return SplitResult(url.scheme, host, url.path.rstrip("/"), "", "")
    except ValueError:
        pass
    raise InputError("a forge's URL must look like https://HOST/PATH")


def _kind(site: SplitResult | None, api: SplitResult | None, path: str) -> ForgeKind:
    if api and api.path.endswith(("/graphql", "/api/v3", "/api/v4")):
        return "gitlab" if api.path.endswith("/api/v4") else "github"
    hosts = [url.hostname or "" for url in (api, site) if url]
    if any("gitlab" in host for host in hosts) or "/-/" in path:
        return "gitlab"
    if not hosts or any("github" in host or host.endswith(".ghe.com") for host in hosts):
        return "github"
    github, gitlab = (bool(os.environ.get(variable)) for variable in TOKEN_VARIABLES.values())
    if github == gitlab:
        raise InputError(
            f"pass `--forge github` (with GITHUB_TOKEN) or `--forge gitlab` (with GITLAB_TOKEN) "
            f"to say what {hosts[0]} runs"
        )
    return "github" if github else "gitlab"


def _endpoint(kind: ForgeKind, root: SplitResult) -> str:
    url = root.geturl()
    if kind == "gitlab":
        return url.removesuffix("/api/v4") + "/api/v4"
    if root.path.endswith("/graphql"):
        return url
    host = root.netloc.removeprefix("www.").removeprefix("api.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"{root.scheme}://api.{host}/graphql"
    return url.removesuffix("/v3").removesuffix("/api") + "/api/graphql"
