"""What `open_model` accepts and refuses, before anything is sent."""

import pytest

from reviewproof.contracts import Services
from reviewproof.llm import open_model, same_model, same_vendor
from reviewproof.llm.identity import vendor_of
from reviewproof.util.budget import Budget
from reviewproof.util.errors import InputError, SetupError
from tests.support.model_server import KEY, ModelServer


@pytest.fixture(autouse=True)
def _no_vendor_variables(monkeypatch):
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{vendor}_API_KEY", raising=False)
        monkeypatch.delenv(f"{vendor}_BASE_URL", raising=False)


@pytest.fixture(scope="module")
def url():
    with ModelServer("unused") as server:
        yield server.url
    assert server.requests == []


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("gpt-4o", InputError, "unknown model 'gpt-4o'; use openai:NAME"),
        ("openai:", InputError, "unknown model"),
        ("openai:gpt-4o", SetupError, "OPENAI_API_KEY, which is not set"),
        ("Anthropic: claude-sonnet-4-6", SetupError, "ANTHROPIC_API_KEY"),
        ("openai:m@localhost:8080/v1", InputError, "a URL like http://"),
        ("openai:m@http://me:hunter2@localhost/v1", InputError, "holds a login"),
        ("openai:m@http://localhost/v1?key=hunter2", InputError, "holds a login or a query"),
        ({"spec": "openai:m", "key_env": "sk-hunter2"}, InputError, "not the key"),
        ({"spec": "openai:m", "api_key": "hunter2"}, InputError, "api_key: unknown key"),
        ({"spec": "openai:m", "input_price": 1}, InputError, "both input_price and output_price"),
        ({"spec": "cmd:cat", "max_tokens": 32_000}, InputError, "too little of its window"),
        ("cmd:no-such-program -p", SetupError, "no-such-program was not found"),
        ("cmd:./missing.sh", SetupError, "missing.sh was not found"),
    ],
)
def test_a_wrong_spec_is_refused_without_echoing_secrets(spec, error, message):
    with pytest.raises(error, match=message) as raised:
        open_model(spec, Services())
    assert "hunter2" not in str(raised.value)


def test_a_key_with_a_pasted_stray_character_is_refused(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\u200b")
    with pytest.raises(SetupError, match="paste the key again"):
        open_model("openai:gpt-4o", Services())


def test_openai_itself_is_asked_through_responses(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = open_model("openai:gpt-4o", Services())
    assert (model.settings["api"], model.window, vendor_of(model.name)) == (
        "responses",
        128_000,
        "openai",
    )
    assert KEY not in str(model.settings)


def test_a_table_gives_a_model_a_short_name(url):
    tables = {"local": {"spec": "openai:qwen3:8b", "url": f"{url}/", "max-tokens": 100}}
    services = Services(models=tables)
    model = open_model("local", services)
    assert (model.name, vendor_of(model.name), model.room) == ("qwen3:8b", "alibaba", 32_668)
    assert model.settings["url"] == url
    warmer = open_model({"spec": "local", "temperature": 1}, services)
    assert warmer.settings == model.settings | {"temperature": 1}
    with pytest.raises(InputError, match=r"\(local\)"):
        open_model("locl", services)


def test_only_what_can_change_an_answer_is_in_the_settings(url, monkeypatch):
    def settings(**options):
        return open_model({"spec": f"openai:m@{url}", **options}, Services()).settings

    monkeypatch.setenv("MY_KEY", KEY)
    moving = {"window": 9000, "max_tokens": 9, "temperature": 0, "thinking": "low", "repairs": 0}
    moving |= {"constrain": False, "api": "responses", "spec": f"openai:n@{url}", "url": url + "2"}
    for option, value in moving.items():
        assert settings(**{option: value}) != settings(), option
    still = settings(retries=0, timeout=5, key_env="MY_KEY", input_price=1, output_price=1)
    assert still == settings()


def test_a_budget_needs_a_price(url, caplog):
    services = Services(Budget(5))
    with pytest.raises(InputError, match="no known price"):
        open_model(f"openai:home-made@{url}", services)
    assert open_model({"spec": f"openai:prod@{url}", "name": "gpt-4o"}, services).priced
    open_model("cmd:cat", services)
    assert "the budget can't count cmd:cat" in caplog.text


@pytest.mark.parametrize(
    ("one", "other", "model", "vendor"),
    [
        ("claude-sonnet-4-5", "anthropic/claude-sonnet-4.5", True, True),
        ("claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", True, True),
        ("claude-sonnet-4-5", "sonnet", True, True),
        ("claude-sonnet-4-5", "opus", False, True),
        ("claude-sonnet-4-5", "claude-sonnet-4-6", False, True),
        ("GPT-4o", "openai:gpt-4o-2024-08-06", True, True),
        ("gpt-4o", "gpt-4o-mini", False, True),
        ("o3", "codex", False, True),
        ("openai:claude-opus-4-8", "gpt-4o", False, False),
        ("deepseek-r1-distill-llama-70b", "llama3.1:latest", False, False),
        ("mine", "yours", False, False),
        ("cmd:./a/ask", "cmd:./b/ask", False, False),
        (None, None, False, False),
    ],
)
def test_models_are_recognised_across_spellings(one, other, model, vendor):
    assert same_model(one, other) == same_model(other, one) == model
    assert same_vendor(one, other) == same_vendor(other, one) == vendor
