import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from reviewproof.records import Message
from reviewproof.scoring.rules import rules_score
from tests.support.reviews import DIFF, WORDS, case, comment, finding

texts = st.lists(st.sampled_from([*WORDS.split(), "零", "x"]), min_size=1, max_size=8).map(" ".join)
remarks = st.tuples(
    texts, st.sampled_from(["a.py", "./a.py", "b.py", None]), st.none() | st.integers(1, 25)
)
diffs = st.none() | st.integers(0, len(DIFF)).map(lambda end: DIFF[:end])


def parts(of_case, *findings):
    return rules_score(of_case, findings).parts


@pytest.mark.slow
@given(
    st.lists(remarks, min_size=1, max_size=4), st.lists(remarks, max_size=5), diffs, st.randoms()
)
def test_range_and_order_independence(said, found, diff, random):
    def result():
        comments = (comment(*remark) for remark in said)
        return rules_score(case(*comments, diff=diff), [finding(*remark) for remark in found])

    before = result()
    assert all(0 <= value <= 1 for value in (before.value, *before.parts.values()))
    random.shuffle(said)
    random.shuffle(found)
    assert result() == before


@given(st.lists(remarks, min_size=1, max_size=4), diffs, st.sampled_from([None, "@@ -1 +1,90 @@"]))
def test_the_exact_comments_at_their_exact_places_score_one(said, diff, hunk):
    one = case(*(comment(*remark, hunk=hunk, latest_line=None) for remark in said), diff=diff)
    assert rules_score(one, [finding(*remark) for remark in said]).value == approx(1)


@given(texts, st.integers(1, 25))
def test_another_file_is_never_a_hit(text, line):
    assert rules_score(case(comment(text)), [finding(text, "src/a.py", line)]).value == 0


@pytest.mark.parametrize("path", ["./a.py", "/workspace/a.py", ".\\a.py"])
def test_paths_are_normalised(path):
    assert rules_score(case(comment()), [finding(file=path)]).value == 1


def test_nonsense_on_the_right_line_is_no_hit():
    result = parts(case(comment()), finding("the banana sings this"))
    assert (result["f1"], result["location"]) == (0, 1)


def test_one_shared_term_is_a_hit_only_nearby():
    message = "Descriptors leak whenever parsing raises, because nothing does any closing or close"
    assert parts(case(comment()), finding(message, line=17))["f1"] == 1
    assert parts(case(comment()), finding(message, line=18))["f1"] == 0


def test_matching_is_one_to_one():
    twice = parts(case(comment()), finding(), finding())
    assert (twice["precision"], twice["recall"]) == (0.5, 1)
    once = parts(case(comment(), comment()), finding())
    assert (once["precision"], once["recall"]) == (1, 0.5)


def test_the_best_pair_gives_way_to_two_hits():
    one = case(comment("loop never closes", line=12), comment("loop index wrong", line=16))
    assert parts(one, finding("loop never closes"), finding("closes", line=7))["recall"] == 1


def test_a_range_that_covers_the_line_is_at_its_place():
    assert parts(case(comment()), finding(line=10, end_line=14))["location"] == 1
    assert parts(case(comment(start_line=3)), finding(line=4))["location"] == 1


def test_a_range_over_the_whole_file_earns_no_place():
    vague = parts(
        case(comment()),
        finding(
            "a handle here is odd, somewhere or other, one supposes today", line=1, end_line=900
        ),
    )
    assert (vague["location"], vague["f1"]) == (approx(0.7), 0)


def test_a_comment_on_a_removed_line_is_found_where_the_line_was():
    removed = comment(line=51, side="old", hunk="@@ -50,3 +70,2 @@\n kept\n-gone")
    assert parts(case(removed), finding(line=71))["location"] == 1


def test_the_authors_reply_is_not_part_of_the_request():
    turns = (Message(speaker="user1", text=WORDS), Message(speaker="author", text="Done, thanks"))
    thread = comment(f"@user1:\n{WORDS}\n\n@author:\nDone, thanks", messages=turns)
    for message in (WORDS, thread.text):
        assert rules_score(case(thread), [finding(message)]).value == 1


def test_a_review_with_no_places_is_scored_by_its_words_and_says_so():
    result = rules_score(case(comment()), [finding(file=None, line=None)])
    assert result.value == approx(2 / 3)
    assert result.notes == ("no finding names a file",)
