"""What the readers of JSON formats share."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reviewproof.util.errors import InputError


class ToolFailed(InputError):
    """The answer is readable, and says that the tool did not finish."""


def storable(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can hold and UTF-8 can't."""
    return text.encode(errors="replace").decode()


def as_written(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False))


def _text(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_text)]
Count = Annotated[int, Field(ge=0, lt=10**9)]


class Shape(BaseModel):
    """The part of an outside format that we read. Other keys are ignored, and null is absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("must be a JSON object")
        return {key: value for key, value in data.items() if value is not None}
