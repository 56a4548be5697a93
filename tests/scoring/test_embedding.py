import pytest
from pytest import approx

from reviewproof.util.errors import InputError
from tests.support.loopback import Loopback
from tests.support.outside import ROOT
from tests.support.reviews import bench_with, case, comment, finding, review, run_scorers, scored

VECTORS = {"north": [0, 2], "north-east": [3, 4], "south": [0, -1]}


def embeddings(request):
    data = [{"index": n, "embedding": VECTORS[t]} for n, t in enumerate(request.json["input"])]
    return 200, {"data": data[::-1], "usage": {"prompt_tokens": 1_000_000}}


@pytest.fixture
def bench(tmp_path):
    return bench_with(tmp_path, (case(comment("north")), review(finding("north-east"))))


def spec(server):
    return f"embedding:openai:text-embedding-3-small@{server.url}/v1"


def test_an_api_gives_the_cosine_and_is_paid_once(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-for-the-vendor")
    with Loopback(embeddings) as server:
        summary, figures, _ = run_scorers(bench, embedding=spec(server))
        run_scorers(bench, again=spec(server))
    (request,) = server.requests
    assert (figures["embedding"], summary.dollars) == approx((0.8, 0.02))
    assert request.path == "/v1/embeddings"
    assert "dummy" not in request.headers["Authorization"]


def test_a_negative_cosine_and_an_empty_review_score_zero():
    with Loopback(embeddings) as server:
        assert scored(spec(server), case(comment("north")), finding("south")).value == 0
        assert scored(spec(server), case(comment("north"))).value == 0


@pytest.mark.parametrize(
    "answer",
    [
        (401, {"error": {"message": "no"}}),
        (200, {"hello": "there"}),
        (200, {"data": [{"index": 0, "embedding": [1]}]}),
        (200, {"data": [{"index": n, "embedding": [None]} for n in (0, 1)]}),
    ],
)
def test_a_bad_answer_leaves_the_review_unscored(bench, answer):
    with Loopback(lambda _: answer) as server:
        summary, figures, _ = run_scorers(bench, embedding=spec(server))
    assert ([fault.fault for fault in summary.faults], figures["embedding"]) == (["provider"], None)


def test_a_budget_needs_a_price(bench):
    with Loopback() as server, pytest.raises(InputError, match="no known price"):
        run_scorers(bench, {"budget": 1}, embedding=f"embedding:openai:unlisted@{server.url}")


@pytest.mark.slow
def test_a_real_model_sees_through_other_words(tmp_path):
    pytest.importorskip("sentence_transformers", reason="needs the extra `embedding`")
    model = ROOT / ".ci/tools/models/all-MiniLM-L6-v2"
    if not model.is_dir():
        pytest.skip("needs an embedding model: run .ci/install-embedding.sh")
    one = case(comment("This loop never closes the file handle."))
    bench = bench_with(tmp_path, (one, review(finding("Open files are leaked on each iteration."))))
    near = run_scorers(bench, embedding=f"embedding:{model}")[1]["embedding"]
    far = scored(f"embedding:{model}", one, finding("This name never matches the docs.")).value
    assert near > far + 0.2
