import json

import pytest

from reviewproof.authoring.build import build, funnel
from reviewproof.records import Comment, Funnel, Labels, Message
from reviewproof.store.authoring import CaseNotes
from reviewproof.util.errors import SetupError, Stopped
from tests.support.building import SOUND, alternative, draft, edit_case, screening
from tests.support.cli import refusal, reviewproof
from tests.support.model_server import DOLLARS, Status
from tests.support.shop import REPAIR

ALWAYS_PASSES = "def test_nothing():\n    assert True\n"
READS_TEXT = "def test_text():\n    assert 'if prices else 0' in open('shop.py').read()\n"
# The author's fix gives the integer 0, and the other fix 0.0.
TOO_NARROW = SOUND.replace("mean([]) == 0", "type(mean([])) is int")
STRUCTURAL = """import ast


def test_no_bare_length_as_divisor():
    source = ast.parse(open("shop.py").read())
    (result,) = [f.body[-1].value for f in source.body if f.name == "mean"]
    assert ast.unparse(result) != "total(prices) / len(prices)"
"""
_DECLINES = {"filter": screening("taste"), "test": draft(kind="untestable")}


def stages(summary):
    return {stage.name: stage for stage in summary.funnel.stages}


def dropped(summary):
    return {(s.name, reason): n for s in summary.funnel.stages for reason, n in s.dropped.items()}


@pytest.mark.slow
def test_a_comment_becomes_an_audited_oracle_and_a_rebuild_is_free(shop, model, run_build):
    summary = run_build()
    (oracle,) = shop.bench.oracles(shop.id)
    assert (oracle.code, oracle.author, oracle.decision) == (SOUND, "model", None)
    assert (summary.oracles, summary.behavioural, summary.faults) == (1, 1, ())
    case = shop.bench.case(shop.id)
    assert case.comments[0].category == "robustness"
    assert case.labels == Labels(domain="New Feature Additions", difficulty="low", effort=1)
    assert [stage.comments for stage in summary.funnel.stages] == [1] * 6
    assert stages(summary)["filter"].dollars == pytest.approx(2 * DOLLARS)
    assert stages(summary)["test"].dollars == pytest.approx(2 * DOLLARS)
    assert shop.bench.note("funnel", Funnel) == summary.funnel
    assert "+    return total(prices) / len(prices) if prices else 0" in model.prompts("test")[0]
    assert SOUND not in model.prompts("alternative")[0]

    again = run_build()
    assert (len(model.requests), again.dollars, again.funnel) == (4, 0, summary.funnel)


@pytest.mark.slow
def test_execution_and_the_audit_steer_the_writer(shop, model, run_build):
    wrong = SOUND.replace("== 0", "== 41")
    model.answers["test"] = [draft(ALWAYS_PASSES), draft(wrong), draft(READS_TEXT), draft()]
    run_build()
    _, second, third, fourth = model.prompts("test")
    assert "It passes on the reviewed code" in second
    assert "assert 0 == 41" in third
    assert "passes-as-comment" in fourth
    assert shop.bench.oracles(shop.id)[0].code == SOUND


@pytest.mark.slow
def test_after_three_rounds_of_feedback_the_test_stays_a_draft(shop, model, run_build):
    model.answers["test"] = draft(ALWAYS_PASSES)
    assert dropped(run_build()) == {("test", "passes-untouched"): 1}
    assert len(model.prompts("test")) == 4
    assert shop.bench.oracles(shop.id) == []
    assert CaseNotes(shop.bench, shop.id).check("c1").oracle.code == ALWAYS_PASSES


@pytest.mark.slow
def test_a_test_that_only_takes_the_authors_fix_is_sent_back_or_dropped(shop, model, run_build):
    # An objection made before the writer has seen the other fix counts for nothing.
    model.answers["test"] = [draft(TOO_NARROW, objection="Any other is wrong."), draft()]
    assert dropped(run_build(build={"rounds": 0})) == {("test", "rejects another fair fix"): 1}
    assert run_build().oracles == 1
    assert "+    return total(prices) / max(1, len(prices))" in model.prompts("test")[1]
    assert len(model.prompts("alternative")) == 1


@pytest.mark.slow
def test_a_wrong_second_fix_can_be_objected_to(shop, model, run_build):
    model.answers["alternative"] = [
        alternative(old="prices"),
        alternative(new="/ len(prices) if prices else None"),
    ]
    model.answers["test"] = [draft(), draft(objection="It returns None, not 0.")]
    assert run_build().oracles == 1
    assert "stands 5 times" in model.prompts("alternative")[1]
    assert "It returns None, not 0." in CaseNotes(shop.bench, shop.id).check("c1").remarks[0]


@pytest.mark.slow
def test_the_kind_is_measured_and_a_false_claim_is_questioned(model, run_build):
    model.answers["test"] = [draft(STRUCTURAL), draft(STRUCTURAL, "structural")]
    summary = run_build()
    assert "never calls the project's code" in model.prompts("test")[1]
    assert (summary.behavioural, summary.structural) == (0, 1)


@pytest.mark.slow
def test_the_fixer_must_pass_it_without_the_authors_replies(shop, run_build):
    turns = (
        Message(speaker="user1", text="Empty lists break this."),
        Message(speaker="author", text="Used a HINT."),
    )
    comment = Comment(id="c1", text="Empty lists break this. Used a HINT.", messages=turns)
    edit_case(shop, comments=(comment,))
    by_hint = f'cmd:if grep -q HINT "$RP_FINDINGS"; then {REPAIR}; else echo >> shop.py; fi'
    lost = {("validation", "the fixer's patch fails the test"): 1}
    assert dropped(run_build(fixer=by_hint)) == lost
    assert shop.bench.oracles(shop.id) == []
    assert run_build(fixer=by_hint.replace("HINT", "Empty")).oracles == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "reply", "stage"),
    [
        ("filter", Status(400), "filter"),
        ("filter", "Keep it!", "filter"),
        ("test", draft(code=""), "test"),
        ("alternative", Status(400), "test"),
    ],
)
def test_a_failed_call_never_keeps_a_comment_and_is_tried_again(
    model, run_build, question, reply, stage
):
    good, model.answers[question] = model.answers[question], reply
    summary = run_build(fixer="cmd:true")
    assert (summary.oracles, len(summary.faults), stages(summary)[stage].comments) == (0, 1, 0)
    assert "waiting after a fault" in next(iter(stages(summary)[stage].dropped))
    model.answers[question] = good if question == "alternative" else _DECLINES[question]
    summary = run_build()
    assert summary.faults == ()
    assert not any("waiting" in reason for _, reason in dropped(summary))


def test_a_bad_key_ends_the_build_at_once(model, run_build):
    model.answers["labels"] = Status(401)
    with pytest.raises(SetupError):
        run_build()
    assert len(model.requests) == 1


@pytest.mark.slow
def test_a_spent_budget_stops_it_and_the_next_build_goes_on(shop, model, run_build):
    model.answers["test"] = draft(kind="not addressed")
    with pytest.raises(Stopped):
        run_build(budget=1.5 * DOLLARS)
    assert dropped(funnel(shop.path)) == {("test", "not reached yet"): 1}
    assert dropped(run_build()) == {("test", "not addressed"): 1}
    assert len(model.requests) == 3


def test_only_a_changed_prompt_is_asked_again(shop, model, run_build):
    model.answers["filter"] = screening("taste")
    run_build()
    run_build()
    assert len(model.prompts("filter")) == 1
    edit_case(shop, comments=(Comment(id="c1", text="Another wording."),))
    run_build()
    assert len(model.prompts("filter")) == 2


def test_with_no_later_commit_no_test_is_paid_for(shop, model, run_build):
    edit_case(shop, final=shop.head)
    assert dropped(run_build()) == {("filter", "no later change to test against"): 1}
    assert model.prompts("test") == []


@pytest.mark.parametrize("decision", [None, "accepted", "rejected"])
def test_an_oracle_that_exists_is_left_alone(shop, model, run_build, decision):
    oracle = shop.set_oracle(ALWAYS_PASSES).model_copy(update={"decision": decision})
    shop.bench.save_oracle(shop.id, oracle)
    summary = run_build()
    assert shop.bench.oracles(shop.id, rejected=True) == [oracle]
    assert model.prompts("test") == []
    assert stages(summary)["benchmark"].comments == (decision != "rejected")
    reason = "rejected by a person" if decision == "rejected" else "already has an oracle"
    assert dropped(summary) == {("filter", reason): 1}


@pytest.mark.slow
def test_labels_measure_the_filter_and_overrule_it(shop, model, run_build, tmp_path):
    texts = ["bug", "bug", "bug", "bug", "meh", "meh", "meh"]
    edit_case(
        shop, comments=tuple(Comment(id=f"c{n}", text=f"{t}#{n}") for n, t in enumerate(texts))
    )
    model.answers["filter"] = lambda prompt: screening(
        "taste" if "meh#" in prompt else "verifiable"
    )
    model.answers["test"] = draft(kind="untestable")
    words = ["yes", "yes", "yes", "no", "yes", "yes", "no"]
    rows = [f"{shop.id},c{n},{word}" for n, word in enumerate(words)]
    (labels := tmp_path / "labels.csv").write_text("\n".join(["case,comment,testable", *rows]))
    summary = run_build(labels)
    result = summary.funnel
    assert (result.filter_labels, result.filter_precision, result.filter_recall) == (7, 0.75, 0.6)
    assert dropped(summary) == {
        ("filter", "a person labelled it untestable"): 2,
        ("test", "untestable"): 5,
    }
    shown = reviewproof("build", shop.path, "--funnel-only").stdout
    assert "On 7 labelled comments, the filter's precision is 75.0% and its recall 60.0%" in shown
    assert "5 untestable" in shown


@pytest.mark.slow
def test_a_wrong_row_stores_no_label(shop, tmp_path):
    rows = f"case,comment,testable\n{shop.id},c1,yes\n{shop.id},c9,no\n"
    (labels := tmp_path / "labels.csv").write_text(rows)
    line = refusal("build", shop.path, "--funnel-only", "--labels", labels)
    assert f"labels.csv:3: {shop.id} has no comment 'c9'" in line
    assert CaseNotes(shop.bench, shop.id).labels() == {}


def test_an_unknown_price_is_not_zero(shop, model):
    model.answers["filter"] = screening("taste")
    summary = build(shop.path, shop.config(fixer="cmd:true"), model=model.spec("home-made"))
    assert stages(summary)["filter"].dollars is None


def test_a_prompt_too_long_for_the_model_is_not_sent(shop, model):
    models = {"tiny": {"spec": model.spec(), "window": 1024}}
    summary = build(shop.path, shop.config(fixer="cmd:true", models=models), model="tiny")
    assert "too-long" in [fault.kind for fault in summary.faults]
    assert model.prompts("filter") == []


@pytest.mark.slow
def test_the_command_asks_for_a_model_and_exits_3_after_a_fault(shop, model):
    assert "--model" in refusal("build", shop.path)
    model.answers["filter"] = Status(400)
    options = ["--repos", shop.repos, "--fixer", "cmd:true", "--format", "json"]
    done = reviewproof("build", shop.path, "--model", model.spec(), *options, expect=3)
    assert json.loads(done.stdout)["faults"][0]["fault"] == "provider"


@pytest.mark.slow
def test_curating_changes_only_the_last_row_of_the_funnel(shop, model, run_build):
    first = shop.bench.case(shop.id).comments[0]
    edit_case(shop, comments=(first, Comment(id="c2", text="meh#"), Comment(id="c3", text="meh#!")))
    model.answers["filter"] = lambda text: screening("taste" if "meh#" in text else "verifiable")
    before = run_build().funnel.stages
    (built,) = shop.bench.oracles(shop.id)
    for name, decision in {"c1": "rejected", "c2": "accepted", "c3": "rejected"}.items():
        update = {"id": name, "comment": name, "decision": decision}
        shop.bench.save_oracle(shop.id, built.model_copy(update=update))
    *rows, last = run_build().funnel.stages
    assert tuple(rows) == before[:-1]
    assert (last.comments, last.dropped, last.added) == (1, {"rejected by a person": 1}, 1)
    assert "includes 1 added in curate" in reviewproof("build", shop.path, "--funnel-only").stdout
