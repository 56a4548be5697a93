"""The `embedding` scorer: cosine similarity, by a local model or an OpenAI-compatible API."""

import json
import math
import threading
from collections.abc import Sequence
from operator import mul

from reviewproof.contracts import Services, Spec
from reviewproof.llm import count_tokens, first_tokens
from reviewproof.llm.endpoint import NO_KEY, find_endpoint
from reviewproof.llm.messages import Tokens
from reviewproof.llm.options import read_options
from reviewproof.llm.prices import Prices
from reviewproof.records import Profile, Record, Usage, digest
from reviewproof.records.journal import Journal
from reviewproof.records.scores import Score
from reviewproof.scoring.base import (
    NO_COMMENTS,
    ScoreTask,
    matched_mean,
    model_source,
    model_version,
)
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, SetupError, StepError

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 32
_TOKENS = 4000  # of one text; OpenAI takes 8,192, and ours is an estimate

Vectors = list[list[float]]


class EmbeddingScorer:
    def __init__(self, spec: Spec, services: Services) -> None:
        spec.parse_options(Record)
        name = spec.argument or DEFAULT_MODEL
        remote = name in services.models or name.startswith(("openai:", "anthropic:", "cmd:"))
        self._model = _Service(name, services) if remote else _Local(name, services)
        self.profile = self._model.profile

    def score(self, task: ScoreTask) -> Score:
        comments = [comment.request for comment in task.case.comments if comment.request.strip()]
        findings = sorted(finding.message for finding in task.findings if finding.message.strip())
        if not comments:
            return NO_COMMENTS
        if not findings:
            return Score(value=0)

        def cosines(journal: Journal) -> str:
            vectors = self._model.embed([*findings, *comments], journal)
            said, asked = vectors[: len(findings)], vectors[len(findings) :]
            return json.dumps([[_cosine(one, other) for other in asked] for one in said])

        inputs = {"embedding": self.profile, "texts": digest([findings, comments])}
        return Score(value=matched_mean(json.loads(task.once(inputs, cosines))))


def _cosine(one: list[float], other: list[float]) -> float:
    lengths = math.hypot(*one) * math.hypot(*other)
    return round(min(1.0, max(0.0, sum(map(mul, one, other)) / (lengths or 1))), 6)


class _Local:
    def __init__(self, name: str, services: Services) -> None:
        try:
            import transformers
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise SetupError(
                "a local embedding model needs the extra `embedding`: install "
                "reviewproof[embedding], or use an API with embedding:openai:MODEL"
            ) from error
        transformers.logging.disable_progress_bar()
        source = model_source(name, services.folder)
        try:
            self._model = SentenceTransformer(source, trust_remote_code=False)
        except Exception as error:  # the hub client, tokenizers and safetensors share no base
            raise SetupError(f"could not load the model {name}: {error}") from error
        self._lock = threading.Lock()  # a tokenizer can't be shared between threads
        self.profile = Profile(kind="embedding", model=name, version=model_version(source))

    def embed(self, texts: Sequence[str], journal: Journal) -> Vectors:
        with self._lock:
            return [*self._model.encode(list(texts), show_progress_bar=False).tolist()]


class _Service:
    def __init__(self, name: str, services: Services) -> None:
        options = read_options(name, services.models)
        if options.kind != "openai":
            raise InputError("an embedding service must speak OpenAI's API: embedding:openai:MODEL")
        endpoint = find_endpoint(options, dry_run=services.dry_run)
        from openai import OpenAI

        self._name, self._budget = endpoint.model, services.budget
        self._prices = Prices(options, endpoint)
        if self._budget.limit is not None and not self._prices.known:
            raise InputError(
                f"the budget can't count {self._name}, which has no known price; "
                "set input_price and output_price in its [models] table"
            )
        self._client = OpenAI(
            api_key=endpoint.key or NO_KEY,
            base_url=endpoint.url,
            timeout=options.timeout,
            max_retries=options.retries,
        )
        self.profile = Profile(
            kind="embedding", model=self._name, settings={"url": endpoint.url}, paid=True
        )

    def embed(self, texts: Sequence[str], journal: Journal) -> Vectors:
        from openai import OpenAIError

        cut = [first_tokens(text, _TOKENS) for text in texts]
        try:
            batches = (cut[start : start + _BATCH] for start in range(0, len(cut), _BATCH))
            vectors = [row for batch in batches for row in self._request(batch, journal)]
            (width,) = set(map(len, vectors))
            if not width or not all(math.isfinite(sum(vector)) for vector in vectors):
                raise ValueError("these are not vectors of numbers")
        except OpenAIError as error:
            message = secrets.redact(f"{self._name}: {error}")[:400]
            raise StepError("rejected", "provider", message) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            message = f"{self._name} did not answer with one embedding for each text"
            raise StepError("malformed", "provider", message) from error
        return vectors

    def _request(self, texts: list[str], journal: Journal) -> list[list[float]]:
        self._budget.check()
        reply = self._client.embeddings.create(
            model=self._name, input=texts, encoding_format="float"
        )
        tokens = getattr(reply.usage, "prompt_tokens", None)
        dollars = self._prices.dollars(Tokens(tokens or sum(map(count_tokens, texts)), 0))
        self._budget.charge(dollars or 0)
        journal.spend(
            Usage(input_tokens=tokens, output_tokens=0, dollars=dollars if tokens else None)
        )
        by_index = {item.index: item.embedding for item in reply.data}
        return [by_index[index] for index in range(len(texts))]
