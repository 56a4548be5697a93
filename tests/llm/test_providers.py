"""Each provider over its own protocol, against a server that refuses what the real one refuses."""

import json
import sys

import pytest
from pydantic import BaseModel

from reviewproof.contracts import Services
from reviewproof.engine import plugins
from reviewproof.llm import Rates, example_spec, keys_in_environment, open_model, rates_of
from reviewproof.llm.endpoint import find_endpoint
from reviewproof.llm.options import read_options
from reviewproof.llm.providers import PROVIDERS
from reviewproof.records import Usage
from reviewproof.records.journal import Journal
from reviewproof.util.errors import InputError, SetupError
from tests.support.loopback import Loopback
from tests.support.model_server import KEY, Broken, Call, ModelServer, Said, Status, Truncated
from tests.support.model_wire import OPENROUTER_DOLLARS, SIGNATURE
from tests.support.shop import FINAL, Shop
from tests.support.tools import failure, make

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
FINDING = {"file": "shop.py", "start_line": 6, "message": "Divides by zero."}
REPAIR = Call("edit", path="shop.py", old="/ len(prices)", new="/ len(prices) if prices else 0")
GOOD = '{"score": 1}'
PATHS = {
    "anthropic": "/v1/messages",
    "openai": "/v1/responses",
    "google": "/v1beta/models/gemini-3.8-flash:generateContent",
    "openrouter": "/api/v1/chat/completions",
    "azure": "/openai/v1/responses",
    "bedrock": "/model/global.anthropic.claude-sonnet-5-5/converse",
    "vertex": "/v1beta1/publishers/google/models/gemini-3.8-flash:generateContent",
    "ollama": "/v1/chat/completions",
}


class Rating(BaseModel):
    score: float


@pytest.fixture(autouse=True)
def _no_logins(monkeypatch, tmp_path):
    """No key of this machine is read, and no cloud's library looks for a metadata server."""
    for provider in PROVIDERS.values():
        for variable in (provider.url_env, *provider.key_envs):
            monkeypatch.delenv(variable, raising=False)
    for name in ("PROFILE", "ACCESS_KEY_ID", "REGION", "DEFAULT_REGION", "WEB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    for name in ("RELATIVE", "FULL"):
        monkeypatch.delenv(f"AWS_CONTAINER_CREDENTIALS_{name}_URI", raising=False)
    for name in (
        "GOOGLE_APPLICATION_CREDENTIALS",
        "AWS_SHARED_CREDENTIALS_FILE",
        "AWS_CONFIG_FILE",
        "BOTO_CONFIG",
    ):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="module")
def shop(tmp_path_factory, sandbox):
    return Shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def point(monkeypatch, tmp_path):
    """Point a provider's own variables at a server, and return its example spec."""

    def at(server, name, key=KEY):
        extra = {"google": "google.genai", "vertex": "google.genai", "bedrock": "boto3"}.get(name)
        if extra:
            pytest.importorskip(extra, reason=f"{name} needs an extra")
        if name == "bedrock":  # its client sends a key only over HTTPS
            monkeypatch.setenv("AWS_CA_BUNDLE", str(server.use_tls(tmp_path)))
        provider, root = PROVIDERS[name], server.url.removesuffix("/v1")
        path = {"openai": "/v1", "openrouter": "/api/v1"}.get(name, "")
        monkeypatch.setenv(provider.url_env, root + path)
        for variable in provider.key_envs[: bool(key)]:
            monkeypatch.setenv(variable, key)
        return example_spec(name)

    return at


def objection(asked):
    """What the real services answer with a 400."""
    sent, name = json.dumps(asked.json), asked.json.get("model", "")
    is_chat = asked.path.endswith("/chat/completions")
    if is_chat and name.startswith(("gpt-6", "prod")) and "tools" in asked.json:
        return "function tools with reasoning need /v1/responses"
    if name.startswith(("gpt-6", "prod")) and {"max_tokens", "temperature"} & {*asked.json}:
        return "a reasoning model takes neither max_tokens nor temperature"
    if '"functionCall"' in sent and SIGNATURE not in sent:
        return "a function call lacks its thought signature"
    if asked.path.startswith("/api/") and "tool_calls" in sent and "signed-" not in sent:
        return "a tool call lacks its thinking block"
    return None


def strict(*replies):
    return [lambda a, r=r: Status(400, why) if (why := objection(a)) else r for r in replies]


def ask(spec, services=None, **options):
    journal = Journal()
    open_model({"spec": spec, **options}, services or Services()).ask("Rate.", Rating, journal)
    return journal.usage


def fix(shop, spec, **options):
    task = shop.task()
    findings = make("reviewer", shop, "llm", model={"spec": spec, **options}).review(task)
    patch = make("fixer", shop, "agent", model={"spec": spec, **options}).fix(task, findings)
    assert task.checkout.files_after(patch) == {"shop.py": FINAL.encode()}
    return task.journal.usage


WORK = strict({"findings": [FINDING]}, REPAIR, "Done.")


@each_provider
def test_it_completes_a_review_and_a_fix(shop, point, provider):
    with ModelServer(*WORK, key=None if provider == "ollama" else KEY) as server:
        usage = fix(shop, point(server, provider), max_tokens=4000)
    assert len(server.requests) == 3 and server.requests[-1].path == PATHS[provider]
    assert (usage.input_tokens, usage.output_tokens) == (3000, 300)
    assert usage.dollars == 0 if provider == "ollama" else usage.dollars > 0
    review, _, last = (json.dumps(asked.json) for asked in server.requests)
    assert "4000" in review and "Edited." in last
    marks_cache = provider in ("anthropic", "openrouter", "bedrock")
    assert ("cache_control" in last or "cachePoint" in last) == marks_cache


@each_provider
def test_its_failures_are_named(point, provider):
    with ModelServer(Status(429), Status(503), Truncated('{"sc'), Status(401)) as server:
        spec = point(server, provider)
        assert failure(lambda: ask(spec, retries=0)) == ("rate-limit", "provider")
        assert failure(lambda: ask(spec, retries=1))[0] == "truncated"
        assert failure(ask, spec) == ("auth", "provider")
    assert len(server.requests) == 4


@each_provider
def test_a_cut_connection_is_retried_and_counted(point, provider):
    services = Services()
    with ModelServer(Broken(Said(GOOD)), GOOD) as server:
        usage = ask(point(server, provider), services, input_price=1000, output_price=0)
    assert len(server.requests) == 2 and services.budget.spent > 1
    assert usage.dollars == (2 if provider == "anthropic" else None)  # only a stream tells early


@pytest.mark.parametrize("how", ["error", "close"])
def test_a_stream_that_breaks_off_is_retried_and_its_tokens_are_counted(point, how):
    with ModelServer(Broken(Said("x" * 3000), how), GOOD) as server:
        usage = ask(point(server, "anthropic"))
    assert (usage.input_tokens, usage.output_tokens) == (2000, 1100)


def test_a_stream_that_always_breaks_is_the_providers_fault(point):
    with ModelServer(Broken(Said(GOOD), "error")) as server:
        spec = point(server, "anthropic")
        assert failure(lambda: ask(spec, retries=1)) == ("server", "provider")


def test_openrouters_own_bill_is_the_cost(point):
    with ModelServer(GOOD) as server:
        assert ask(point(server, "openrouter")).dollars == OPENROUTER_DOLLARS


@pytest.mark.parametrize(
    ("spec", "dialect"),
    [
        ("openai:anthropic/claude-sonnet-5.5@https://openrouter.ai/api/v1", "openrouter"),
        ("openai:qwen3@http://localhost:11434/v1", "ollama"),
        ("openai:a/b@https://notopenrouter.ai/api/v1", "openai"),
    ],
)
def test_an_older_spec_gets_the_dialect_of_its_address_and_keeps_its_settings(spec, dialect):
    endpoint = find_endpoint(read_options(spec, {}))
    assert (endpoint.provider, endpoint.api, endpoint.key) == (dialect, "chat", None)
    assert endpoint.url == spec.partition("@")[2]


@pytest.mark.parametrize("provider", ["google", "vertex", None])
def test_geminis_thinking_is_counted_as_billed(point, provider):
    with ModelServer(Said(GOOD, thought=4000)) as server:
        spec = point(server, provider) if provider else server.spec("gemini-3.8-flash")
        usage, rates = ask(spec), rates_of(spec)
    dollars = (1000 * rates.input + 4100 * rates.output) / 1e6
    assert usage == Usage(input_tokens=1000, output_tokens=4100, dollars=usage.dollars)
    assert usage.dollars == pytest.approx(dollars)


@pytest.mark.parametrize(
    "spec", ["google:gemini-2.5-pro", "vertex:gemini-9", "google:gemini-4-neon"]
)
def test_gemini_has_its_real_window(spec):
    assert open_model(spec, Services(dry_run=True)).window == 1_048_576


@pytest.mark.slow
def test_a_gateways_fixer_uses_responses_only_where_the_model_needs_it(shop):
    with ModelServer("unused") as server:
        for spec, options, path in [
            ("gpt-6.2-sol", {}, "/v1/responses"),
            ("prod", {"name": "gpt-6.2-sol", "thinking": "high"}, "/v1/responses"),
            ("gpt-5.4", {}, "/v1/chat/completions"),
        ]:
            server.script(*WORK)
            fix(shop, server.spec(spec), **options)
            assert (server.requests[-3].path, server.requests[-1].path) == (PATHS["ollama"], path)


@pytest.mark.filterwarnings("ignore:Sampling parameters")
@pytest.mark.parametrize("provider", ["azure", "openai"])
def test_name_chooses_the_profile_of_a_deployment(point, provider):
    with ModelServer(*strict(GOOD)) as server:
        point(server, provider)
        assert failure(lambda: ask(f"{provider}:prod", temperature=0.5))[0] == "rejected"
        assert ask(f"{provider}:prod", temperature=0.5, name="gpt-6.2-sol").dollars > 0


def test_ollama_gets_the_token_limit_in_the_field_that_it_reads(point):
    with ModelServer(GOOD) as server:
        ask(point(server, "ollama"), max_tokens=50)
        ask(server.spec("qwen3:8b"), max_tokens=50)
    assert [asked.json.get("max_tokens") for asked in server.requests] == [50, 50]


def test_custom_prices_have_one_for_cached_input():
    prices = {"input_price": 10, "output_price": 100}
    with ModelServer(Said(GOOD, cached=800)) as server:
        assert ask(server.spec(), **prices, cached_input_price=1).dollars == pytest.approx(0.0128)
        assert ask(server.spec(), **prices).dollars == pytest.approx(0.02)
        with pytest.raises(InputError, match="needs input_price"):
            ask(server.spec(), cached_input_price=1)


def test_bedrock_signs_with_aws_credentials(point, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    with ModelServer(GOOD) as server:
        ask(spec := point(server, "bedrock", key=None))
        ask(f"{spec}@{server.url.removesuffix('/v1')}")
    own, written = (asked.key for asked in server.requests)
    assert "Credential=DUMMYID/" in own and "/eu-west-1/bedrock/" in own and written == "no-key"


def test_vertex_logs_in_with_a_service_account(point, monkeypatch, tmp_path):
    rsa = pytest.importorskip("cryptography.hazmat.primitives.asymmetric.rsa")
    from cryptography.hazmat.primitives import serialization as form

    secret = rsa.generate_private_key(65537, 2048)
    pem = secret.private_bytes(form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption())
    granted = {"access_token": KEY, "expires_in": 3600}
    with Loopback(lambda _: (200, granted)) as login, ModelServer(GOOD, key=KEY) as server:
        account = {"type": "service_account", "project_id": "acme", "client_email": "a@acme.test"}
        account |= {"private_key": pem.decode(), "token_uri": login.url}
        (tmp_path / "absent").write_text(json.dumps(account))
        # Newer clients also ask Google for the account's regions.
        asks = "google.oauth2.service_account.Credentials._is_regional_access_boundary_lookup"
        monkeypatch.setattr(f"{asks}_required", lambda _: False)
        ask(point(server, "vertex", key=None))
    assert "/projects/acme/locations/global/" in server.requests[0].path


@pytest.mark.parametrize("provider", [name for name in PROVIDERS if name != "ollama"])
def test_a_missing_key_stops_a_run_early_but_not_a_dry_run(point, provider):
    spec, dry = example_spec(provider), Services(dry_run=True)
    assert 0 < rates_of(spec).cached < rates_of(spec).input < rates_of(spec).output
    assert failure(ask, spec, dry) == ("dry-run", "harness")
    with ModelServer(GOOD) as server:
        point(server, provider, key=None)
        with pytest.raises(SetupError, match=PROVIDERS[provider].key_envs[0]):
            open_model(spec, Services())
        estimated = open_model(spec, dry).settings
        assert open_model(point(server, provider), Services()).settings == estimated
    assert server.requests == []


@pytest.mark.slow
@each_provider
def test_no_providers_key_goes_to_a_written_url(point, provider):
    with ModelServer(Status(400)) as server:
        failure(ask, f"{point(server, provider)}@{server.url}")
    assert KEY not in str(server.requests[0].headers)


def test_tools_are_estimated_without_their_keys(shop):
    def load(role, spec, **options):
        entry = plugins.parse_spec("mine", {"spec": spec, **options})
        return plugins.load(role, entry, Services(dry_run=True))

    assert load("reviewer", f"llm:{example_spec('anthropic')}").estimate(shop.task()) > 0
    assert load("fixer", f"agent:{example_spec('azure')}").profile.paid
    assert load("reviewer", "cmd:true", env="NO_SUCH_KEY").profile.paid
    for kind in ("claude-code", "codex", "coderabbit"):
        assert load("reviewer", kind, image_version="1").profile.paid
    assert load("reviewer", "devin").profile.paid


def test_rates_are_per_million_tokens():
    assert rates_of("openai:gpt-4o") == Rates(2.5, 1.25, 10)
    assert rates_of("own", {"own": {"spec": "cmd:x", "input_price": 1, "output_price": 2}}) == (
        Rates(1, 1, 2)
    )
    assert rates_of("ollama:qwen3") == Rates(0, 0, 0)
    assert rates_of("ollama:gpt-oss:120b-cloud") is rates_of("openai:home-made") is None


def test_the_keys_in_the_environment_are_listed_with_a_model_each(monkeypatch):
    assert keys_in_environment() == []
    for variable, value in {"GOOGLE_API_KEY": KEY, "OPENAI_API_KEY": " "}.items():
        monkeypatch.setenv(variable, value)
    (found,) = keys_in_environment()
    assert (found.variable, found.spec) == ("GOOGLE_API_KEY", example_spec("google"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setitem(sys.modules, "pydantic_ai.models.google", None)
    with pytest.raises(SetupError, match=r"install reviewproof\[google\]"):
        open_model(example_spec("google"), Services())
