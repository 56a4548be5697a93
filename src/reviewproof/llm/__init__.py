"""Language models behind one interface. docs/models.md is the user's view of it."""

from reviewproof.llm.answers import Form, Shape, explain
from reviewproof.llm.identity import same_model, same_vendor
from reviewproof.llm.messages import Request, Tool, ToolCall, ToolResult, Turn, turn_text
from reviewproof.llm.model import Model, model_named_in, open_model
from reviewproof.llm.options import ModelSpec
from reviewproof.llm.prices import Rates, rates_of
from reviewproof.llm.prompts import render_prompt
from reviewproof.llm.providers import FoundKey, example_spec, keys_in_environment
from reviewproof.llm.text import count_tokens, fenced, first_tokens

__all__ = [
    "Form",
    "FoundKey",
    "Model",
    "ModelSpec",
    "Rates",
    "Request",
    "Shape",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Turn",
    "count_tokens",
    "example_spec",
    "explain",
    "fenced",
    "first_tokens",
    "keys_in_environment",
    "model_named_in",
    "open_model",
    "rates_of",
    "render_prompt",
    "same_model",
    "same_vendor",
    "turn_text",
]
