"""No request is made here: addresses are only parsed."""

import pytest

from reviewproof.forge.address import parse_address
from reviewproof.util.errors import InputError, SetupError

GITHUB, GITLAB = "https://api.github.com/graphql", "https://gitlab.com/api/v4"
OWN = "https://git.example.org"


@pytest.mark.parametrize(
    ("typed", "api_url", "expected"),
    [
        (" acme/shop/ ", None, (GITHUB, "acme/shop", None)),
        ("acme/shop#12", None, (GITHUB, "acme/shop", 12)),
        ("github.com/acme/shop", None, (GITHUB, "acme/shop", None)),
        ("https://www.github.com/acme/shop/pull/12/files", None, (GITHUB, "acme/shop", 12)),
        ("https://me:secret@github.com/acme/shop.git", None, (GITHUB, "acme/shop", None)),
        ("git@github.com:acme/shop.git", None, (GITHUB, "acme/shop", None)),
        ("acme/shop", "https://api.github.com", (GITHUB, "acme/shop", None)),
        ("acme/shop", f"{OWN}/api/v3/", (f"{OWN}/api/graphql", "acme/shop", None)),
        ("https://acme.ghe.com/a/b", None, ("https://api.acme.ghe.com/graphql", "a/b", None)),
        ("ssh://git@gitlab.com:22/a/b/c.git", None, (GITLAB, "a/b/c", None)),
        ("https://gitlab.com/a/b/-/merge_requests/3#note_1", None, (GITLAB, "a/b", 3)),
        ("a/b/c", f"{OWN}/api/v4", (f"{OWN}/api/v4", "a/b/c", None)),
        (f"{OWN}/lab/a/b", f"{OWN}/lab/api/v4", (f"{OWN}/lab/api/v4", "a/b", None)),
    ],
)
def test_spellings(typed, api_url, expected):
    address = parse_address(typed, api_url)
    assert (address.api_url, address.repo, address.pull) == expected


@pytest.mark.parametrize(
    "typed", ["", "shop", "a/b/c", "../x", "a/b c", "ftp://x/a/b", "http://[x"]
)
def test_what_is_no_repository_is_refused(typed):
    with pytest.raises(InputError):
        parse_address(typed)


def test_an_unknown_host_is_told_by_the_token_or_the_option(monkeypatch):
    with pytest.raises(InputError, match="--forge"):
        parse_address(f"{OWN}/a/b")
    assert parse_address(f"{OWN}/a/b", kind="github").api_url == f"{OWN}/api/graphql"
    monkeypatch.delenv("GITHUB_TOKEN")
    assert parse_address(f"{OWN}/a/b").api_url == f"{OWN}/api/v4"


@pytest.mark.parametrize("token", ["", "two words"])
def test_a_missing_or_mangled_token(monkeypatch, token):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    with pytest.raises(SetupError, match="GITHUB_TOKEN"):
        parse_address("a/b").token()


def test_a_token_travels_unencrypted_only_to_an_api_url_that_says_so():
    repo, plain = "http://gitlab.acme.example/a/b", "http://gitlab.acme.example/api/v4"
    assert parse_address(repo).api_url == plain.replace("http", "https")
    assert parse_address(repo, plain).api_url == plain
