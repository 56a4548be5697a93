import base64

import pytest

from reviewproof.records import Funnel
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.forge import TOKEN

pytestmark = pytest.mark.slow


def test_a_private_repository_is_mined_and_its_token_is_nowhere_on_disk(mine, tmp_path):
    pull = mine.reviewed(body=f"Pasted by mistake: {TOKEN}")
    pull.thread("a.py", 5, "Wrong.", by="Copilot")
    (home := tmp_path / "home").mkdir()
    (home / ".gitconfig").write_text("[credential]\n\thelper = store\n")
    env = {"REVIEWPROOF_CACHE": str(mine.cache), "HOME": str(home)}
    arguments = ("mine", "ACME/shop" if "graphql" in mine.forge.api_url else "acme/shop")
    done = reviewproof(*arguments, "--into", mine.path, "--api-url", mine.forge.api_url, env=env)
    assert "with a review by copilot 1" in " ".join(done.stdout.split())
    assert f"build {mine.path} --model" in done.stdout and f"curate {mine.path}" in done.stdout
    assert mine.bench.case_ids() == [f"acme__shop-1@{pull.head[:7]}"]
    assert mine.forge.git_requests
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for secret in (TOKEN.encode(), base64.b64encode(f"oauth2:{TOKEN}".encode())):
        assert secret not in stored + (done.stdout + done.stderr).encode()


def test_options_in_the_config_file_yield_to_flags(github, project, tmp_path):
    github.reviewed(), github.reviewed(), github.reviewed()
    (tmp_path / "reviewproof.toml").write_text(
        f'repos = "{project.root}"\n[mine]\napi-url = "{github.forge.api_url}"\n'
        "since = 2026-06-01\nlimit = 1\n"
    )
    done = reviewproof_json("mine", "acme/shop", "--into", "bench", "--limit", 2, cwd=tmp_path)
    assert (done["cases"], done["dropped"], github.numbers) == (2, {}, [2, 3])


def test_an_ambiguous_date_is_refused_before_any_request(github):
    arguments = ("mine", "acme/shop", "--into", github.path, "--api-url", github.forge.api_url)
    line = refusal(*arguments, "--since", "01/02/2026")
    assert "since" in line and "YYYY-MM-DD" in line and "[mine]" not in line
    assert github.forge.requests == []


def test_there_is_a_funnel_before_any_build_and_mining_keeps_it_current(github):
    github.reviewed().thread("a.py", 5, "Wrong.", by="Copilot")
    github()
    stages = reviewproof_json("build", github.path, "--funnel-only")["funnel"]["stages"]
    assert [(s["name"], s["comments"], s["dropped"]) for s in stages] == [
        ("merged", 2, {}),
        ("mined", 1, {"by a bot": 1}),
        ("benchmark", 0, {"no oracle yet": 1}),
    ]
    github.reviewed()
    github()
    assert [s.comments for s in github.bench.note("funnel", Funnel).stages] == [3, 2, 0]
