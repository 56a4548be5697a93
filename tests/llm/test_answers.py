import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from reviewproof.llm import Form, Shape, count_tokens, fenced, first_tokens
from reviewproof.llm.answers import BadAnswer, read_answer


class Notes(BaseModel):
    notes: list[str]


@pytest.mark.parametrize(
    "text",
    [
        '{"notes": ["a"]}',
        '\ufeff{\r\n  "notes": ["a"]\r\n}\r\n',
        'Here it is:\n```json\n{"notes": ["a"]}\n```\nHope that helps.',
        'warning: slow\n{"notes": ["a"], "extra": 1}',
        '<think>Perhaps {"notes": ["bbb"]}, or {"notes": </think>{"notes": ["a"]}',
        'Perhaps {"notes": ["bbb"]}.\n</think>\n\n{"notes": ["a"]}',
        '{"extra": "</think>",\n"notes": ["a"]}',
        'The default `{}` is shared, like {"x": y}.\n{"notes": ["a"]}',
        '{"notes": ["a"]}\n{"notes": ["a"]}',
    ],
)
def test_an_answer_is_found_among_prose(text):
    assert read_answer(text, Notes).notes == ["a"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no JSON object"),
        ("[]", "no JSON object"),
        ("{}", "notes: Field required"),
        ('{"notes": ["a", ', "not valid JSON"),
        ('<think>Perhaps {"notes": []}, but wait', "no JSON object"),
        ('Not {"notes": []} but {"notes": ["a {b} c', "not valid JSON"),
        ('Not {"notes": []} but {"notes": ["a", nu', "not valid JSON"),
        ('{"review": {"notes": []}, ', "not valid JSON"),
        ('With none I would say {"notes": []}.\n{"notes": [1, 2]}', "notes.0"),
        ('{"notes": []}\n{"notes": ["a"]}', "several different answers"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("x {} " * 2000, "more than 1000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_answer_never_reads_as_an_empty_one(text, reason):
    with pytest.raises(BadAnswer, match=reason):
        read_answer(text, Notes)


@given(st.lists(st.text()), st.data())
def test_a_whole_answer_is_read_and_a_cut_one_is_not(notes, data):
    text = json.dumps({"notes": notes}, indent=1)
    assert read_answer(f"Done.\n{fenced(text, 'json')}", Notes).notes == notes
    with pytest.raises(BadAnswer):
        read_answer(text[: data.draw(st.integers(0, len(text) - 1))], Notes)


@given(st.text(), st.integers(-2, 30))
def test_first_tokens_gives_a_start_that_fits(text, tokens):
    kept = first_tokens(text, tokens)
    assert text.startswith(kept) and count_tokens(kept) <= max(tokens, 0)
    assert (kept == text) == (count_tokens(text) <= max(tokens, 0))


@given(st.text("`a\n"))
def test_quoted_text_cannot_close_its_fence(text):
    assert fenced(text).partition("\n")[0] not in text


def test_a_form_asks_for_every_field_but_accepts_an_answer_without_the_optional_ones():
    class Verdict(Form):
        reasoning: str = ""
        valid: bool

    schema = Verdict.model_json_schema()
    assert schema["required"] == ["reasoning", "valid"]
    assert "default" not in schema["properties"]["reasoning"]
    assert read_answer('{"valid": true}', Verdict) == Verdict(valid=True)


def test_renaming_or_rewording_an_answers_class_moves_nothing_that_is_sent_or_hashed():
    class Part(Form, sent_as="Part", about="A part."):
        size: int = 0

    class Whole(Shape, sent_as="Whole"):
        parts: list[Part]

    class Piece(Form, sent_as="Part", about="A part."):
        """New words."""

        size: int = 0

    class Renamed(Shape, sent_as="Whole"):
        """New words."""

        parts: list[Piece]

    sent = json.dumps(Renamed.model_json_schema())
    assert sent == json.dumps(Whole.model_json_schema())
    assert '"#/$defs/Part"' in sent and "A part." in sent
