"""Parity-aware BPE, against tokenizers' ParityBpeTrainer."""

import json
import random

import pytest
import tokenizers

import pybpe
from asv_bench.benchmarks.data import documents
from pybpe import Tokenizer
from pybpe.spec._token_text import to_alphabet
from pybpe.training import Trainer

pytestmark = pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")


def reference_merges(
    languages, max_merges, dev_texts=None, ratios=None, window=None, window_alpha=2, **options
):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    if window:
        options |= {"variant": "window", "window_size": window, "alpha": window_alpha}
    trainer = tokenizers.trainers.ParityBpeTrainer(num_merges=max_merges, show_progress=False, **options)
    trainer.train_from_iterator(reference, languages, dev_iterators=dev_texts, ratio=ratios)
    return json.loads(reference.to_str())["model"]["merges"]


def own_merges(languages, **options):
    tok = Tokenizer.train(languages, model="parity-bpe", split="gpt2", **options)
    return [list(map(to_alphabet, pair)) for pair in tok.merges]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dev_texts": True},
        {"ratios": [1, 1.2, 0.9]},
        {"dev_texts": True, "global_merges": 200, "min_frequency": 9},
        {"dev_texts": True, "window": 20, "window_alpha": 1.2},
        {"ratios": [1, 2, 1], "window": 10, "window_alpha": 0.5},
        {"ratios": [1, 1, 1], "max_token_length": 6},
    ],
    ids=str,
)
def test_the_merges_are_those_of_tokenizers(options):
    texts = ["".join(documents(name, 40_000))[:40_000] for name in ("english", "cjk", "multilingual")]
    languages = [[text[3000:]] for text in texts]
    options = options | {
        "max_merges": 1200,
        "dev_texts": options.get("dev_texts") and [[t[:3000]] for t in texts],
    }
    assert own_merges(languages, **options) == reference_merges(languages, **options)


@pytest.mark.parametrize("seed", range(20))
def test_so_they_are_with_ties_overlaps_and_languages_that_run_out(seed):
    draw = random.Random(seed)
    languages, devs = (
        [["".join(draw.choices("aab é\n", k=draw.randint(1, 99)))] for _ in "abc"] for _ in "ab"
    )
    options = {"max_merges": 500, "dev_texts": devs, "global_merges": seed % 3}
    assert own_merges(languages, **options) == reference_merges(languages, **options)


def test_a_small_language_is_not_left_behind(write):
    write(big="the harbour ferry " * 999, small="лиса ", dev_big="the ferry", dev_small="лиса")
    options = {"files": ["big.txt", "small.txt"], "max_merges": 9}
    assert Tokenizer.train(**options).count("лиса") == 8
    fair = Tokenizer.train(**options, model="parity-bpe", dev_files=["dev_big.txt", "dev_small.txt"])
    assert abs(fair.count("лиса") - fair.count("the ferry")) <= 1


def test_the_reading_options_may_be_for_the_dev_files_alone(write, tmp_path):
    write(dev="ab\n")
    (tmp_path / "bad.txt").write_bytes(b"cd\n\xff\n")
    options = {"model": "parity-bpe", "max_merges": 2, "dev_files": ["dev.txt", "bad.txt"]}
    with pytest.warns(UserWarning, match="skipped: 1"):
        Tokenizer.train([["ab"], ["cd"]], separator="\n", skip_bad=True, **options)


def test_a_field_leaves_text_files_as_text(write, tmp_path):
    write(ru="лиса лиса", dev_en="ferry", dev_ru="лиса")
    (tmp_path / "en.jsonl").write_text(json.dumps({"content": "the ferry"}))
    options = {"model": "parity-bpe", "max_merges": 6}
    wanted = Tokenizer.train([["the ferry"], ["лиса лиса"]], dev_texts=[["ferry"], ["лиса"]], **options)
    options |= {"field": "content", "dev_files": ["dev_en.txt", "dev_ru.txt"]}
    for files in (["en.jsonl", "ru.txt"], {"en.jsonl": 1, "ru.txt": 1}):
        assert Tokenizer.train(files=files, **options).merges == wanted.merges


def test_a_trainer_adds_to_each_language():
    twice = Trainer("parity-bpe").count([["ab ab"], ["xy"]]).count([["ab"], ["xyz xyz"]], weight=0.5)
    once = Tokenizer.train(
        [{"ab ab": 2, "ab": 1}, {"xy": 2, "xyz xyz": 1}], model="parity-bpe", vocab_size=260
    )
    assert twice.train(260).merges == once.merges


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["a document", "another"]}, "a list of documents for each language"),
        ({"texts": [["ab"]]}, "two or more languages"),
        ({"texts": [["ab"], []]}, "language 2 is empty"),
        ({"ratios": [1]}, "2 languages, but 1 ratios"),
        ({"ratios": [1, 0]}, "above 0"),
        ({"ratios": [1, 1], "dev_texts": [["a"], ["b"]]}, "not both"),
        ({"dev_texts": [["a"]] * 3}, "2 languages, but 3 dev texts"),
        ({"window_alpha": 1}, "only with window="),
        ({"model": "bpe", "window": 9}, "window= does not apply"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises(pybpe.Error, match=message):
        Tokenizer.train(**{"texts": [["ab"], ["cd"]], "model": "parity-bpe", "vocab_size": 258, **options})
