"""The hosted reviewer, one review at a time. The bots and their words are made up."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.contracts import Spec
from reviewproof.forge.address import parse_address
from reviewproof.forge.mirror import repository, snapshot, waiting
from reviewproof.forge.mirror.api import GitHubApi
from reviewproof.git import Checkout
from reviewproof.git.bundle import Bundle, BundledClone
from reviewproof.git.rewrite import rewritten
from reviewproof.reviewers.hosted import HostedReviewer
from reviewproof.util.errors import InputError, SetupError, StepError, Stopped
from tests.support.cli import reviewproof
from tests.support.forge import TOKEN
from tests.support.mirror import NAME, GitHubMirror, GitLabMirror
from tests.support.runs import run_shop, trial_of
from tests.support.shop import HEAD, Shop

BOT, CUE = "acme-ai[bot]", "/acme review"
TABLE = {"trigger": CUE, "check": "Acme"}
FILES = {".github/workflows/ci.yml": "on: push\n", ".gitlab-ci.yml": "", "CODEOWNERS": "* @ann\n"}


class Rig:
    def __init__(self, forge, shop, cache):
        self.forge, self.shop, self.cache = forge, shop, cache
        self.task = shop.task()

    def reviewer(self, table=TABLE, **options):
        services = self.shop.context(bots={"acme-ai": table}, cache=self.cache).services
        return HostedReviewer(
            Spec("a", "hosted", "acme-ai", self.forge.options | options), services
        )

    def review(self, script, table=TABLE, cue=CUE, **options):
        self.forge.scripts[cue] = script
        return self.reviewer(table, **options).review(self.task)

    def changed(self, **fields):
        self.task = replace(self.task, change=self.task.change.model_copy(update=fields))


@pytest.fixture(scope="module")
def one_shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"), FILES)


def rigged(kind, one_shop, tmp_path, monkeypatch):
    with kind(tmp_path / "forge") as forge:
        monkeypatch.setenv(forge.variable, TOKEN)
        yield Rig(forge, one_shop, tmp_path / "cache")
    assert not forge.violations


@pytest.fixture(params=[GitHubMirror, GitLabMirror])
def rig(request, one_shop, tmp_path, monkeypatch):
    yield from rigged(request.param, one_shop, tmp_path, monkeypatch)


@pytest.fixture
def hub(one_shop, tmp_path, monkeypatch):
    yield from rigged(GitHubMirror, one_shop, tmp_path, monkeypatch)


@pytest.fixture
def lab(one_shop, tmp_path, monkeypatch):
    yield from rigged(GitLabMirror, one_shop, tmp_path, monkeypatch)


def finds(pull):
    pull.thread("shop.py", 6, "It divides by zero.", by=BOT)


def says(text):
    return lambda pull: pull.comment(text, BOT) and None


def checks(state, words=""):
    return lambda pull: pull.checks.update(Acme=(state, words))


@pytest.mark.slow
def test_a_case_goes_in_without_history_or_workflows_and_leaves_nothing(rig):
    def bot(pull):
        pull.thread(f"{snapshot.ASIDE}.github/workflows/ci.yml", 1, "Too broad.", by=BOT)
        finds(pull)

    rig.changed(title="Draft: Fix #12", description="cc @ann\n/merge", commit_message="Closes #3")
    review = rig.review(bot, price=0.5)
    places = [(finding.file, finding.start_line) for finding in review.findings]
    assert places == [(".github/workflows/ci.yml", 1), ("shop.py", 6)]
    assert (review.seconds, rig.task.journal.usage.dollars) == (120, 0.5)
    (pull,), git = rig.forge.pulls, rig.forge.project.git
    assert (pull.title, pull.body) == ("Fix #\u200b12", "cc @\u200bann\n/\u200bmerge")
    assert git("log", "--format=%s", pull.reviewed).split("\n") == [
        "Closes #\u200b3",
        "Base",
        "Start",
    ]
    names = git("ls-tree", "-r", "--name-only", pull.reviewed).split()
    assert set(names) == {"shop.py", "notes.txt", *(snapshot.ASIDE + name for name in FILES)}
    assert git("diff", "--name-only", pull.base, pull.reviewed) == "shop.py"
    assert git("show", f"{pull.reviewed}:shop.py") == HEAD.strip()
    # Every release must know the mirrors of the earlier ones.
    assert pull.head == "4372b10a056bdbe6daff8cd64ab44e6c130f8ee1"
    rig.forge.check_tidy()


@pytest.mark.slow
def test_the_planned_writes_are_those_that_happen(hub):
    planned = hub.reviewer().planned_writes(hub.task)
    assert not hub.forge.requests and not hub.forge.git_requests
    hub.review(finds)
    verbs = [line.split()[0] for line in planned]
    assert [{"force-push": "push", "delete": "push"}.get(v, v) for v in verbs] == hub.forge.writes
    assert hub.forge.pulls[0].branch in planned[1]


@pytest.mark.slow
def test_a_dry_run_lists_each_repeats_writes_with_no_token(shop, lab):
    arguments = ("run", shop.path, "--repos", shop.repos, "--fixer", "suggestions", "--dry-run")
    arguments += ("--reviewer", "rabbit=hosted:coderabbitai", "--repeats", 2)
    env = {"REVIEWPROOF_MIRROR": f"{lab.forge.url}/{NAME}/-/tree/main", "GITLAB_TOKEN": ""}
    lines = reviewproof(*arguments, env=env).stdout.splitlines()
    assert len({line for line in lines if line.startswith("rabbit would open a PR in acme/")}) == 2
    assert sum("would comment '@coderabbitai full review'" in line for line in lines) == 2
    assert not lab.forge.requests


@pytest.mark.slow
def test_a_case_with_only_a_diff_gets_its_base_from_that(hub):
    old = hub.task.checkout
    hub.task = replace(hub.task, checkout=Checkout(old.clone, old.repo, old.head, None, hub.cache))
    hub.review(finds)
    (pull,) = hub.forge.pulls
    assert hub.forge.project.git("diff", "--numstat", pull.base, pull.reviewed) == "4\t0\tshop.py"


@pytest.mark.slow
def test_a_review_is_requested_and_a_passed_check_is_an_empty_review(rig):
    table = {"request": "acme-ai", "check": "acme"}
    assert rig.review(checks("success"), table, cue="acme-ai").state == "empty"
    assert rig.forge.writes.count("request") == 1


def slow(pull):
    pull.checks["Acme"] = ("running", "")
    finds(pull)
    yield from range(7)
    pull.thread("shop.py", 5, "No docstring.", by=BOT)
    pull.checks["Acme"] = ("neutral", "2 issues")


def skips_at_first(pull):
    comment = pull.comment("Review skipped: not against the default branch.", BOT)
    yield from range(2)
    pull.edit(comment, "Review in progress")
    yield from range(7)
    pull.edit(comment, "No issues found.")


def announces(pull):
    pull.review("I found 2 issues.", BOT)
    yield from range(7)
    finds(pull)


def chats(pull):
    comment = pull.comment("Hang tight, wizardry is afoot.", BOT)
    yield from range(3)
    pull.edit(comment, "LGTM")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "count"), [(slow, 2), (skips_at_first, 0), (announces, 1), (chats, 0)]
)
def test_it_waits_for_the_whole_review(lab, script, count):
    assert lab.review(script).count == count
    assert lab.forge.writes.count("comment") == 1


@pytest.mark.slow
def test_a_bot_that_starts_by_itself_is_not_asked_again(lab):
    assert lab.review(slow, TABLE | {"automatic": True}, cue="opened").count == 2
    assert "comment" not in lab.forge.writes


def passes_a_skip(pull):
    pull.comment("You have reached your monthly limit.", BOT)
    pull.checks["Acme"] = ("success", "Review completed")


def with_company(pull):
    pull.thread("shop.py", 6, "Me first.", by="cursor[bot]")
    pull.comment("No issues found.", BOT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "kind", "fault"),
    [
        (lambda pull: None, "silent", "environment"),
        (says("Review in progress"), "timeout", "provider"),
        (checks("success", "No seats left"), "skipped", "provider"),
        (says("This PR is too large to review."), "skipped", "provider"),
        (says("Rate limit exceeded. Try again in 3 days."), "quota", "provider"),
        (says("I found 2 issues."), "incomplete", "provider"),
        (checks("success", "Review skipped"), "skipped", "provider"),
        (checks("failed"), "skipped", "provider"),
        (passes_a_skip, "quota", "provider"),
        (with_company, "shared-mirror", "environment"),
    ],
)
def test_each_way_of_giving_no_review_is_told_apart(lab, script, kind, fault):
    with pytest.raises(StepError) as raised:
        lab.review(script, timeout=0.001, poll_seconds=0.002)
    assert (raised.value.kind, raised.value.fault) == (kind, fault)
    lab.forge.check_tidy()


@pytest.mark.slow
def test_a_short_rate_limit_is_waited_out_in_the_same_pull(lab, monkeypatch):
    def bot(pull):
        if len(pull.comments) > 1:
            return finds(pull)
        return says("Rate limit exceeded. Please wait 12 minutes and 5 seconds.")(pull)

    monkeypatch.setattr(waiting, "pause", (pauses := []).append)
    assert lab.review(bot).count == 1
    assert max(pauses) == 725 and len(lab.forge.pulls) == 1


@pytest.mark.slow
def test_a_spent_quota_opens_no_more_pulls_and_the_next_run_tries_again(lab):
    lab.forge.scripts[CUE] = says("Your team has run out of credits.")
    reviewer = lab.reviewer()
    for repeat in range(2):
        with pytest.raises(StepError, match="out of quota"):
            reviewer.review(replace(lab.task, repeat=repeat))
    assert len(lab.forge.pulls) == 1
    assert lab.review(finds).count == 1


def interrupt(rig, monkeypatch, writes):
    """Stop a review at its first pause after this many writes."""

    def stop(*_):
        if len(rig.forge.writes) >= writes:
            raise Stopped("interrupted")

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        for module in (waiting, repository):
            patch.setattr(module, "pause", stop)
        patch.setattr(repository.Mirror, "pace", stop)
        rig.review(finds)


@pytest.mark.slow
@pytest.mark.parametrize("writes", [2, 3, 4, 5])
def test_an_interrupted_review_is_picked_up_after_any_write(lab, monkeypatch, writes):
    interrupt(lab, monkeypatch, writes)
    assert len(lab.forge.writes) == writes
    assert lab.review(finds).count == lab.review(finds).count == 1
    assert (len(lab.forge.pulls), lab.forge.writes.count("comment")) == (1, 1)
    lab.forge.check_tidy()


@pytest.mark.slow
def test_a_pull_that_was_closed_by_hand_is_emptied_even_without_the_cache(rig, monkeypatch):
    interrupt(rig, monkeypatch, 4)
    rig.forge.pulls[0].is_open, rig.cache = False, rig.cache.with_name("another")
    assert rig.review(finds).count == len(rig.forge.pulls) == 1
    rig.forge.check_tidy()


@pytest.mark.slow
def test_a_lost_answer_opens_no_second_pull(hub):
    def lose(request):
        if request.method == "POST" and request.path.endswith("/pulls"):
            hub.forge.answer(request)
            return 502, {}, {}
        return None

    hub.forge.interfere = lose
    assert hub.review(finds).count == len(hub.forge.pulls) == 1


@pytest.mark.slow
def test_another_machines_case_voids_the_review(lab):
    def bot(pull):
        lab.forge.project.set_ref("refs/heads/reviewproof/x/1/head", pull.head)
        finds(pull)

    with pytest.raises(StepError, match="another machine"):
        lab.review(bot)


@pytest.mark.slow
def test_writes_are_kept_apart(lab, monkeypatch):
    monkeypatch.setattr(repository, "pause", (pauses := []).append)
    lab.review(finds, write_seconds=600)
    assert sum(seconds > 300 for seconds in pauses) == 2  # between opening, asking and closing


@pytest.mark.parametrize("ref", ["heads/main", "heads/feature", "tags/v1", "merge-requests/1/head"])
def test_a_repository_with_other_work_is_refused(lab, ref):
    lab.forge.project.git("fetch", "-q", lab.shop.repo.path, f"main:refs/{ref}")
    with pytest.raises(SetupError, match=f"holds other work \\(refs/{ref}\\)"):
        lab.review(finds)
    assert not lab.forge.writes


@pytest.mark.slow
def test_a_public_mirror_takes_only_commits_that_are_public(rig):
    rig.forge.visibility = "public"
    for public in ({}, {"acme/shop": [rig.shop.base]}):
        rig.forge.public = public
        with pytest.raises(SetupError, match="make the mirror private"):
            rig.review(finds)
    assert not rig.forge.writes
    rig.forge.public = {"acme/shop": [rig.shop.head]}
    assert rig.review(finds).count == 1


@pytest.mark.slow
def test_a_planted_case_is_sent_and_is_as_public_as_its_history(hub, tmp_path):
    shop, origin = hub.shop, hub.task.checkout.clone
    merged = SimpleNamespace(commit=shop.head, base=shop.base, date=origin.date(shop.head))
    head, bundle = rewritten(origin, merged, {"shop.py": b"planted\n"}, "Add mean")
    (path := tmp_path / "commits.bundle").write_bytes(bundle)
    clone = BundledClone(origin, Bundle.read(path), hub.cache)
    hub.task = replace(hub.task, checkout=Checkout(clone, "acme/shop", head, shop.base, hub.cache))
    hub.forge.visibility, hub.forge.public = "public", {"acme/shop": [shop.base]}
    with pytest.raises(SetupError, match="make the mirror private"):
        hub.review(finds)
    hub.forge.public["acme/shop"].append(shop.final)
    hub.review(finds)
    assert hub.forge.project.git("show", f"{hub.forge.pulls[0].reviewed}:shop.py") == "planted"


def test_a_refused_push_says_why(lab):
    lab.forge.project.git("config", "--add", "receive.hideRefs", "refs/heads/reviewproof")
    with pytest.raises(StepError, match=r"push to the mirror acme/mirror failed: .*rejected"):
        lab.review(finds)
    assert not lab.forge.pulls


def test_a_wrong_set_up_is_named_before_any_write(lab, monkeypatch):
    lab.forge.settings = {"auto_devops_enabled": True}
    for mirror, error, words in [
        (NAME, SetupError, "Auto DevOps"),
        ("Acme/Shop", SetupError, "own repository"),
        ("acme/absent", SetupError, "could not read the mirror"),
        ("", InputError, "set `mirror`"),
    ]:
        with pytest.raises(error, match=words):
            lab.review(finds, mirror=mirror)
    monkeypatch.delenv("GITLAB_TOKEN")
    with pytest.raises(SetupError, match="GITLAB_TOKEN"):
        lab.reviewer()
    assert not lab.forge.writes


@pytest.mark.slow
def test_run_refuses_before_it_starts_and_gives_a_skip_no_verdict(lab, shop):
    reviewers = {"mine": {"spec": "hosted:acme-ai", **lab.forge.options}}
    options = {"reviewers": reviewers, "bots": {"acme-ai": TABLE}, "cache": lab.cache}
    with pytest.raises(InputError, match="without a cluster"):
        run_shop(shop, cluster=lab.forge.url, **options)
    lab.forge.visibility = "public"
    with pytest.raises(SetupError, match="make the mirror private"):
        run_shop(shop, **options)
    lab.forge.public = {"acme/shop": [shop.head]}
    lab.forge.scripts[CUE] = says("Review skipped.")
    assert [fault.kind for fault in run_shop(shop, **options).faults] == ["skipped"]
    assert not trial_of(shop).verdicts
    lab.forge.scripts[CUE] = finds
    assert not run_shop(shop, **options).faults
    assert [verdict.outcome for verdict in trial_of(shop).verdicts] == ["passed"]
    assert not shop.bench.entrant("mine").reviewer.confined
    kept = [path for top in (shop.path, lab.cache / "hosted") for path in top.rglob("*.*")]
    assert not [path for path in kept if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("mirror", "root"),
    [
        ("https://github.com/a/b", "https://api.github.com"),
        ("https://acme.ghe.com/a/b", "https://api.acme.ghe.com"),
        ("https://github.acme.example/a/b", "https://github.acme.example/api/v3"),
    ],
)
def test_the_rest_address_of_each_kind_of_github(mirror, root, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert GitHubApi(parse_address(mirror)).client.address.api_url == root


LIVE = ["@ann", "#12", "!3", "GH-4", "&#64;ann", "&commat;ann", "o/r/pull/5", "\n /close"]


@given(st.lists(st.sampled_from([*LIVE, " ", "`", "\n", "@", "#"])))
def test_no_text_stays_live_and_none_is_lost(pieces):
    text = " ".join(pieces)
    assert not any(live in snapshot.inert(text) for live in LIVE)
    assert snapshot.inert(text).replace("\u200b", "") == text
