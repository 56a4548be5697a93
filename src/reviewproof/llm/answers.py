"""Read a typed answer out of what a model wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema

from reviewproof.util.json_in_text import BrokenJson, json_in, without_thoughts

A = TypeVar("A", bound=BaseModel)

_OBJECT_START = re.compile(r'(?=\{\s*["}])')
_PROBLEMS_SHOWN = 8
_MAX_OBJECTS = 1000


class BadAnswer(Exception):
    """The message tells the model what to put right."""


class Shape(BaseModel):
    """An answer or a part of one, declared as `class X(Shape, sent_as="Name", about="...")`.

    Its schema is sent to the model and hashed into paid keys. It holds these two texts in place of
    the class's name and docstring, so that renaming or rewording the class costs users nothing.
    """

    __sent_as__: ClassVar[tuple[str, str]] = ("Answer", "")

    def __init_subclass__(cls, sent_as: str = "", about: str = "", **config: Any) -> None:
        super().__init_subclass__(**config)
        if sent_as:
            cls.__sent_as__ = sent_as, about

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        schema = handler.resolve_ref_schema(made := handler(core_schema))
        schema["title"], schema["description"] = cls.__sent_as__
        if not schema["description"]:
            del schema["description"]
        return made

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        """pydantic lists the parts under their classes' names."""
        schema = super().model_json_schema(*arguments, **options)
        titles = {name: part["title"] for name, part in schema.get("$defs", {}).items()}
        if not titles:
            return schema
        schema["$defs"] = dict(sorted((titles[n], part) for n, part in schema["$defs"].items()))
        text = re.sub(r'(?<="#/\$defs/)[^"]+', lambda name: titles[name[0]], json.dumps(schema))
        return dict(json.loads(text))


def _require_every_field(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class Form(Shape):
    """Asks for every field, but accepts an answer that omits those with a default.

    Constrained decoding writes optional fields last or not at all, which would put a judge's
    reasoning after its verdict.
    """

    model_config = ConfigDict(json_schema_extra=_require_every_field)


def read_answer(text: str, answer: type[A]) -> A:
    """The longest JSON object in `text`. Prose and code fences around it are ignored."""
    found = sorted(_objects(without_thoughts(text)), key=lambda each: -len(str(each)))
    if not found:
        raise BadAnswer("it holds no JSON object")
    try:
        result = answer.model_validate(found[0])
    except ValidationError as error:
        raise BadAnswer(explain(error)) from error
    for other in found[1:]:
        with suppress(ValidationError):
            if answer.model_validate(other) != result:
                raise BadAnswer("it holds several different answers")
    return result


def explain(error: ValidationError) -> str:
    problems = (
        f"{'.'.join(map(str, each['loc'])) or 'the object'}: "
        + each["msg"].removeprefix("Value error, ")
        for each in error.errors()[:_PROBLEMS_SHOWN]
    )
    return "; ".join(problems)


def _objects(text: str) -> Iterator[object]:
    try:
        for count, found in enumerate(json_in(text, _OBJECT_START)):
            if count == _MAX_OBJECTS:
                raise BadAnswer(f"it holds more than {_MAX_OBJECTS} JSON objects")
            if found.value or not found.before:  # `{}` in a sentence is no answer
                yield found.value
    except BrokenJson as error:
        raise BadAnswer(f"line {error.line}: {error}") from error
