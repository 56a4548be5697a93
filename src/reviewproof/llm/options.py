"""From a model spec to its options."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from reviewproof.llm.providers import PROVIDERS
from reviewproof.records import Record
from reviewproof.util.errors import InputError
from reviewproof.util.files import underscored, validate

# `PROVIDER:NAME`, `cmd:TEXT`, the name of a [models] table, or such a table.
ModelSpec = str | Mapping[str, object]

_FORMS = (
    f"openai:NAME, openai:NAME@URL, NAME after another provider ({', '.join(PROVIDERS)}), "
    "cmd:TEXT or the name of a [models] table"
)


class ModelOptions(Record):
    spec: str
    url: str | None = None
    key_env: str | None = None
    api: Literal["chat", "responses"] | None = None
    name: str | None = None
    window: int | None = Field(default=None, ge=1024, le=100_000_000)
    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = Field(default=None, ge=0, le=2)
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    constrain: bool = True
    repairs: int = Field(default=2, ge=0, le=10)
    retries: int = Field(default=6, ge=0, le=50)
    timeout: float = Field(default=600, gt=0, le=86_400)
    input_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    cached_input_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    output_price: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @field_validator("key_env")
    @classmethod
    def _only_a_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():  # not echoed: it may be a pasted key
            raise ValueError("give the name of an environment variable, not the key")
        return name

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("set both input_price and output_price, or neither")
        if self.cached_input_price is not None and self.input_price is None:
            raise ValueError("cached_input_price needs input_price and output_price")
        return self

    @property
    def kind(self) -> str:
        return self.spec.partition(":")[0].strip().lower()

    @property
    def argument(self) -> str:
        return self.spec.partition(":")[2].strip()


def read_options(spec: ModelSpec, tables: Mapping[str, Mapping[str, object]]) -> ModelOptions:
    """A table whose `spec` names a [models] table adds to that table's options."""
    table = underscored({"spec": spec} if isinstance(spec, str) else spec)
    source = "the model"
    if isinstance(alias := table.get("spec"), str) and (alias := alias.strip()) in tables:
        del table["spec"]
        table, source = underscored(tables[alias]) | table, f"[models.{alias}]"
    options = validate(ModelOptions, table, source)
    if options.kind not in (*PROVIDERS, "cmd") or not options.argument:
        known = f" ({', '.join(tables)})" if tables else ""
        shown = options.spec.partition("@")[0]
        raise InputError(f"unknown model {shown!r}; use {_FORMS}{known}")
    return options
