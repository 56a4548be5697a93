"""What a mirror needs of GitHub's and GitLab's REST APIs. Every write goes to the one address."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from reviewproof.forge.address import Address
from reviewproof.forge.client import Client, patiently
from reviewproof.forge.github import GitHub
from reviewproof.forge.gitlab import GitLab
from reviewproof.forge.pulls import Forge, ForgeError

_PAGE = {"per_page": 100}


@dataclass(frozen=True)
class About:
    name: str
    clone_url: str
    visibility: str  # private, internal or public
    builds_anything: bool = False  # it runs pipelines on code that has no CI file


class _Rest:
    def __init__(self, client: Client, path: str) -> None:
        self.client = client
        self.path = path

    def get(self, path: str, **params: object) -> Any:
        return patiently(lambda: self.client.send("GET", path, params=params)[0])

    def write(self, method: str, path: str, **body: object) -> Any:
        """Send a write, never twice: one whose answer is lost may have happened."""
        return self.client.send(method, self.path + path, json=body)[0]

    def unless_absent(self, path: str, **params: object) -> Any:
        try:
            return self.get(path, **params)
        except ForgeError as error:
            if error.kind == "unavailable":
                raise
            return None


class GitHubApi(_Rest):
    def __init__(self, address: Address) -> None:
        root = address.api_url.removesuffix("/graphql")
        rest = replace(address, api_url=root + "/v3" if root.endswith("/api") else root)
        super().__init__(Client(rest), f"/repos/{address.repo}")
        self.clients = (self.client, Client(address))
        self.forge: Forge = GitHub(self.clients[1])

    def about(self) -> About:
        found = self.get(self.path)
        return About(found["full_name"], found["clone_url"], found["visibility"])

    def visibility(self, repo: str, commit: str) -> str:
        """Who can already see a commit on this forge. One that isn't there is private."""
        held = self.unless_absent(f"/repos/{repo}/git/commits/{commit}")
        return str(self.get(f"/repos/{repo}")["visibility"]) if held else "private"

    def open_pulls(self) -> dict[str, int]:
        """By branch, without those from forks."""
        found = self.get(f"{self.path}/pulls", state="open", **_PAGE)
        own = (p for p in found if (p["head"]["repo"] or {}).get("id") == p["base"]["repo"]["id"])
        return {pull["head"]["ref"]: pull["number"] for pull in own}

    def open(self, head: str, base: str, title: str, text: str) -> int:
        pull = self.write("POST", "/pulls", head=head, base=base, title=title, body=text)
        return int(pull["number"])

    def comment(self, number: int, text: str) -> None:
        self.write("POST", f"/issues/{number}/comments", body=text)

    def request_review(self, number: int, login: str) -> None:
        self.write("POST", f"/pulls/{number}/requested_reviewers", reviewers=[login])

    def set_open(self, number: int, is_open: bool) -> None:
        self.write("PATCH", f"/pulls/{number}", state="open" if is_open else "closed")

    def merge_again(self, number: int) -> None:
        """Reading a PR makes the forge renew its trial merge, which has a ref of its own."""
        self.get(f"{self.path}/pulls/{number}")


class GitLabApi(_Rest):
    """The methods are those of GitHubApi."""

    def __init__(self, address: Address) -> None:
        super().__init__(Client(address), _project(address.repo))
        self.clients = (self.client,)
        self.forge: Forge = GitLab(self.client)

    def about(self) -> About:
        found = self.get(self.path)
        has_ci = found.get("builds_access_level") != "disabled"
        builds = has_ci and bool(found.get("auto_devops_enabled") or found.get("ci_config_path"))
        name, url = found["path_with_namespace"], found["http_url_to_repo"]
        return About(name, url, found["visibility"], builds)

    def visibility(self, repo: str, commit: str) -> str:
        if not self.unless_absent(f"{_project(repo)}/repository/commits/{commit}"):
            return "private"
        found = self.get(_project(repo))  # a public project may keep its code to its members
        return "private" if found["repository_access_level"] != "enabled" else found["visibility"]

    def open_pulls(self) -> dict[str, int]:
        found = self.get(f"{self.path}/merge_requests", state="opened", **_PAGE)
        own = (one for one in found if one["source_project_id"] == one["target_project_id"])
        return {one["source_branch"]: one["iid"] for one in own}

    def open(self, head: str, base: str, title: str, text: str) -> int:
        branches = {"source_branch": head, "target_branch": base}
        made = self.write("POST", "/merge_requests", title=title, description=text, **branches)
        return int(made["iid"])

    def comment(self, number: int, text: str) -> None:
        self.write("POST", f"/merge_requests/{number}/notes", body=text)

    def request_review(self, number: int, login: str) -> None:
        if not (users := self.get("/users", username=login)):
            raise ForgeError("not-found", f"there is no user {login} to ask for a review")
        self.write("PUT", f"/merge_requests/{number}", reviewer_ids=[users[0]["id"]])

    def set_open(self, number: int, is_open: bool) -> None:
        self.write("PUT", f"/merge_requests/{number}", state_event="reopen" if is_open else "close")

    def merge_again(self, number: int) -> None:
        self.unless_absent(f"{self.path}/merge_requests/{number}/merge_ref")


def _project(repo: str) -> str:
    return f"/projects/{quote(repo, safe='')}"
