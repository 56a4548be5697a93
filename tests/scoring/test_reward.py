import json
import random
import re

import pytest
from pytest import approx

from reviewproof.cli.reward import train as train_command
from reviewproof.records import Message
from reviewproof.scoring.reward.commands import export_reward_samples, train_reward_model
from reviewproof.scoring.reward.samples import Sample, read_samples, split
from reviewproof.scoring.reward.training import Training
from reviewproof.util.errors import InputError
from tests.support.cli import refusal, reviewproof
from tests.support.reviews import bench_with, case, comment, finding, review, run_scorers

FILLER = ["the", "loop", "name", "list", "call", "here", "test", "value"]


def tiny_model(folder, family):
    """Random weights and a vocabulary of a dozen words, so nothing is downloaded."""
    transformers = pytest.importorskip("transformers", reason="needs the extra `reward`")
    pytest.importorskip("torch", reason="needs the extra `reward`").set_num_threads(1)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "crash", "nit", *FILLER]
    transformers.BertTokenizer({w: n for n, w in enumerate(vocabulary)}).save_pretrained(folder)
    transformers.set_seed(0)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(vocabulary),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=2,
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def write_samples(path, good, bad):
    generator = random.Random(0)

    def say(word):
        return [" ".join(generator.sample([word, *generator.sample(FILLER, 3)], 4)) for _ in "abc"]

    rows = (
        {"case": f"c{n}", "repo": f"r{n}", "positive": say(good), "negative": say(bad)}
        for n in range(48)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def train(folder, family="bert", good="crash", bad="nit", **options):
    training = Training(model=tiny_model(folder / "base", family), learning_rate=0.005, **options)
    samples = write_samples(folder / "samples.jsonl", good, bad)
    return train_reward_model(samples, folder / "model", training)


@pytest.mark.slow
@pytest.mark.parametrize(("family", "rank"), [("bert", None), ("qwen3", 4)])
def test_a_tiny_model_learns_a_planted_signal_and_scores_with_it(tmp_path, family, rank):
    result = train(tmp_path, family, lora_rank=rank, epochs=4)
    assert (result.trained_on, result.held_out, result.split_by) == (216, 72, "repo")
    assert result.auc > 0.95 and result.tfidf_auc > 0.95 and not result.unusable
    one = case(diff=None)
    bench = bench_with(tmp_path, (one, review(finding("the loop crash here"))))
    good = run_scorers(bench, reward=f"reward:{tmp_path / 'model'}")[1]["reward"]
    bench.add_reviews("bot", {one.id: review(finding("the loop nit here"))}, "tests")
    assert good > 0.5 > run_scorers(bench, reward=f"reward:{tmp_path / 'model'}")[1]["reward"]


def test_a_model_at_chance_is_printed_beside_tfidf_and_reported_as_unusable(tmp_path, capsys):
    samples = write_samples(tmp_path / "samples.jsonl", "crash", "crash")
    train_command(samples, into=tmp_path / "model", model=tiny_model(tmp_path / "base", "bert"))
    said = capsys.readouterr().out
    rows = re.findall(r"(this model|TF-IDF) +[\d.]+ \(95% interval: (\S+) to (\S+)\)", said)
    assert [(name, float(low) < 0.5 < float(high)) for name, low, high in rows] == [
        ("this model", True),
        ("TF-IDF", True),
    ]
    bench = bench_with(tmp_path, (case(diff=None), review(finding("the loop crash here"))))
    _, figures, notes = run_scorers(bench, reward=f"reward:{tmp_path / 'model'}")
    assert figures["reward"] is None and "the model is unusable" in notes
    (tmp_path / "model/training.json").unlink()
    _, figures, notes = run_scorers(bench, reward=f"reward:{tmp_path / 'model'}")
    assert figures["reward"] > 0 and "no held-out AUC" in notes


def test_an_untrained_model_is_refused_as_a_scorer(tmp_path):
    bench = bench_with(tmp_path, (case(), review()))
    with pytest.raises(InputError, match="is no reward model"):
        run_scorers(bench, reward=f"reward:{tiny_model(tmp_path / 'base', 'bert')}")


@pytest.mark.parametrize("seed", range(5))
def test_no_repository_is_on_both_sides_of_the_split(seed):
    samples = [Sample(case=f"c{n}", repo=f"r{n % 9}", positive=["x"]) for n in range(40)]
    seen, unseen = split(samples, 0.25, seed)
    assert not {s.repo for s in seen} & {s.repo for s in unseen}
    assert len(seen) + len(unseen) == 40 and 7 <= len(unseen) <= 13


def test_export_labels_threads_and_hides_their_replies(tmp_path):
    turns = (Message(speaker="user1", text="yes"), Message(speaker="author", text="Done"))
    one = case(
        comment("yes Done", messages=turns, resolved=True, addressed=True),
        comment("ignored", resolved=True, addressed=False),
        comment("open", resolved=False),
        comment("unknown", resolved=True),
    )
    bench, output = bench_with(tmp_path, (one, review())), tmp_path / "samples.jsonl"
    said = reviewproof("reward", "export", bench.path, "--output", output).stdout
    assert "1 positive and 2 negative" in said and "left out 1" in said
    (sample,) = read_samples(output)
    labelled = [(text, label) for (text, _), label in sample.labelled()]
    assert labelled == [("yes", True), ("ignored", False), ("open", False)]
    (_, context), _ = next(sample.labelled())
    assert "line_12" in context and "late" not in context


def test_export_needs_outcomes(tmp_path):
    bench = bench_with(tmp_path, (case(comment()), review()))
    with pytest.raises(InputError, match="resolved and addressed"):
        export_reward_samples(bench.path, tmp_path / "samples.jsonl")


@pytest.mark.slow
def test_bad_training_input_is_refused_and_leaves_no_folder(tmp_path):
    (samples := tmp_path / "samples.jsonl").write_text('{"case": "c", "repo": "r"}\n{"case": 1}')
    command = ("reward", "train", samples, "--into", tmp_path / "model")
    assert "samples.jsonl:2" in refusal(*command)
    assert "epochs" in refusal(*command, "--epochs", 0)
    samples.write_text('{"case": "c", "repo": "r", "positive": ["x"]}')
    with pytest.raises(InputError, match="positive and negative"):
        train_reward_model(samples, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_scores_made_elsewhere(tmp_path):
    bench = bench_with(tmp_path, (one := case(), review(finding())))
    path = tmp_path / "scores.jsonl"

    def given(*rows):
        lines = (json.dumps({"instance_id": one.id, "reviewer": r, "score": s}) for r, s in rows)
        path.write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
        return run_scorers(bench, reward=f"reward:{path}")

    assert given(("bot", 0.75))[1]["reward"] == approx(0.75)
    path.write_text(json.dumps([{"case": one.id, "reviewer": "bot", "score": 0.5}], indent=1))
    assert run_scorers(bench, reward=f"reward:{path}")[1]["reward"] == 0.5
    _, figures, notes = given(("other", 1))
    assert figures["reward"] is None and "no row for this review" in notes
    with pytest.raises(InputError, match=r"scores\.jsonl:1: score"):
        given(("bot", 75))
    with pytest.raises(InputError, match=r"scores\.jsonl:3: a second"):
        given(("bot", 0), ("bot", 1))
