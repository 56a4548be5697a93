import json
from dataclasses import replace

import pytest

from reviewproof.mining.comments.rules import Facts, score, values
from tests.support.outside import shared_data

PLAIN = Facts("wip", 1, 0, 0, False, False, False, False)


def rows(kind):
    path = shared_data(f"swe-care/spring-projects__spring-framework_{kind}.jsonl")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def recorded():
    """The original fetched no sizes, so its inputs have none."""
    pulls = {pull["number"]: pull for pull in rows("graphql_prs_data")}
    for row in rows("pr_classification"):
        pull = pulls[row["pr_number"]]
        commits = {node["commit"]["oid"]: node["commit"] for node in pull["commits"]["nodes"]}
        comments = [c for review in pull["reviews"]["nodes"] for c in review["comments"]["nodes"]]
        for scored in row["commits"]:
            commit = commits[scored["commit_sha"]]
            labels = [comment["labels"] for comment in scored["labeled_review_comments"]]
            facts = Facts(
                message=commit["message"],
                parents=len(commit["parents"]["nodes"]),
                lines=0,
                files=0,
                base_or_final=commit["oid"] in (pull["baseRefOid"], pull["headRefOid"]),
                resolved=any(label["is_resolved"] for label in labels),
                addressed=any(x["referenced_line_changed_in_merged_commit"] for x in labels),
                shows_comments=any(c["commit"]["oid"] == commit["oid"] for c in comments),
            )
            yield facts, scored


def test_swe_cares_43_recorded_scores_are_reproduced_rule_by_rule():
    commits = list(recorded())
    assert len(commits) == 43
    for facts, scored in commits:
        theirs = [float(value) for value in scored["rule_results"].values()]
        assert [*map(float, values(facts).values())] == pytest.approx(theirs), facts.message
        assert score(facts) == pytest.approx(scored["total_score"], abs=1e-12)


@pytest.mark.parametrize(
    ("lines", "files", "size", "focus"),
    [(10, 1, 1, 1), (200, 10, 1, 0.4), (9, 3, 0.7, 0.8), (10, 11, 0.7, 0.1), (1000, 50, 0.4, 0.1)],
)
def test_sizes_which_the_recorded_scores_lack(lines, files, size, focus):
    found = values(replace(PLAIN, lines=lines, files=files))
    assert (found["size"], found["focus"]) == (size, focus)
