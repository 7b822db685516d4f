"""What `train` promises for every model."""

import itertools
import json
import pickle
import random
import signal
from collections import Counter

import numpy
import pytest
import sentencepiece
import tokenizers

import pybpe
from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.training import Trainer, TrainingWarning, trace

MODELS = ["bpe", "superbpe", "char-bpe", "subword-nmt", "wordpiece", "unigram", "char"]
SENNRICH = {"low": 5, "lowest": 2, "newer": 6, "wider": 3}
ODD_TEXT = "  two  spaces\ta tab\r\nﬁ ½ 猫 🐈 \x00 <s> <unk> <0x41> ▁▂ ▁ \0\x10\x01\x10▁\x10\x02"


def test_hug_pug():
    tok = Tokenizer.train("hug pug", vocab_size=257)
    assert [tok.token_bytes(id) for id in range(257)] == [*(bytes([byte]) for byte in range(256)), b"ug"]


def test_training_stops_and_warns_when_pairs_run_out():
    with pytest.warns(TrainingWarning, match="stopped at 267 of the 300") as caught:
        tok = Tokenizer.train("the cat in the hat", vocab_size=300, special_tokens=["<|endoftext|>"])
    assert caught[0].filename == __file__
    assert tok.special_tokens == {"<|endoftext|>": 266} and tok.eos_id == 266
    assert tok.decode(tok.encode("the cat in the hat")) == "the cat in the hat"


def test_the_trace_shows_each_state_of_sennrichs_example():
    merges = trace(SENNRICH, model="char-bpe", end_of_word="_")
    assert [pair[:3] for pair in merges.top_pairs(3)] == [(b"e", b"r", 9), (b"r", b"_", 9), (b"w", b"e", 8)]
    assert next(merges)[:3] == (b"e", b"r", 9)
    assert [(b" ".join(word.tokens), word.frequency) for word in merges.words()] == [
        (b"l o w _", 5),
        (b"l o w e s t _", 2),
        (b"n e w er _", 6),
        (b"w i d er _", 3),
    ]
    assert next(merges).token == b"er_"
    assert merges.tokenizer().merges == [(b"e", b"r"), (b"er", b"_")]


@pytest.mark.parametrize("options", [{}, {"model": "wordpiece", "score": "likelihood"}], ids=str)
def test_looking_at_a_trace_does_not_change_it(texts, options):
    watched = trace(texts, vocab_size=1500, **options)
    while top := watched.top_pairs(50):
        assert len(set(top)) == len(top)
        if (merge := next(watched, None)) is None:
            break
        assert merge[:4] == top[0]
    assert watched.tokenizer().to_bytes() == Tokenizer.train(texts, vocab_size=1500, **options).to_bytes()


def test_counts_are_those_of_the_words(texts):
    text = " ".join(" ".join(texts).split()) + " " + "x" * 23 + " " + "x" * 24 + " \0 \0\0" * 30
    trainer = Trainer(split="whitespace", threads=3).count(text)
    assert dict(trainer.word_counts()) == Counter(text.encode().split(b" "))
    assert dict(trainer.count(text).word_counts()) == Counter(text.encode().split(b" ") * 2)


@pytest.mark.parametrize("model", MODELS)
def test_the_file_depends_on_neither_threads_nor_machines(texts, model):
    size = 300 if model == "char" else 2000
    expected = Tokenizer.train(texts, vocab_size=size, model=model, threads=1).to_bytes()
    assert Tokenizer.train(texts[::-1], vocab_size=size, model=model, threads=5).to_bytes() == expected
    total = Trainer(model)
    for share in (texts[::2], texts[1::2]):
        total.add(pickle.loads(pickle.dumps(Trainer(model).count(share).word_counts())))
    assert total.train(size).to_bytes() == expected


@pytest.mark.parametrize("options", [{}, {"split": None}, {"model": "char-bpe"}], ids=str)
@pytest.mark.parametrize("threads", [2, 8])
def test_a_streamed_file_is_one_document(tmp_path, monkeypatch, options, threads):
    monkeypatch.setattr("pybpe._training.counting.READ_AHEAD_BYTES", 0)
    text = "".join(documents("english", 1_000_000)) * 3
    (tmp_path / "book.txt").write_bytes(text.encode())
    streamed = Trainer(**options, threads=threads).count(files=tmp_path / "book.txt").word_counts()
    assert dict(streamed) == dict(Trainer(**options, threads=1).count(text).word_counts())


def test_skipped_lines_are_counted(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"body": "hug pug"}) + "\n{broken\n")
    with pytest.raises(pybpe.Error, match=r"a\.jsonl.*2"):
        Tokenizer.train(files=[tmp_path], vocab_size=257, field="body")
    with pytest.warns(TrainingWarning, match="skipped: 1"):
        tok = Tokenizer.train(files=[tmp_path], vocab_size=257, field="body", skip_bad=True)
    assert tok.merges == [(b"u", b"g")]


@pytest.mark.parametrize("model", ["char-bpe", "unigram", "char"])
def test_raw_text_models_lose_nothing_and_work_in_sentencepiece(texts, model, tmp_path):
    size = 330 if model == "char" else 2000
    tok = Tokenizer.train(texts, vocab_size=size, model=model, special_tokens=["<pad>"])
    tok.save(tmp_path / "mine.model")
    reference = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "mine.model"))
    assert (tok.vocab_size, tok.unk_id, tok.bos_id, tok.eos_id) == (size, 0, 1, 2)
    assert tok.pad_id == reference.pad_id() == 3
    for text in [ODD_TEXT, *texts[::7]]:
        assert tok.encode(text) == reference.encode(text)
        assert tok.decode(tok.encode(text)) == reference.decode(reference.encode(text)) == text


@pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")
@pytest.mark.parametrize("corpus", ["load is high", "load ▁▂▃ ▁▁▂ is high"])
@pytest.mark.parametrize("model", ["char-bpe", "unigram", "char"])
def test_the_texts_own_space_mark_survives_in_every_format(model, corpus, tmp_path):
    tok = Tokenizer.train([corpus] * 9, vocab_size=290, model=model)
    samples = ["load ▁▂▃▅", *map("".join, itertools.product("▁ a\x10\x01\x02", repeat=3))]
    ids = tok.encode_batch(samples).tolist()
    for name in ("mine.pybpe", "mine.json", "mine.model"):
        tok.save(tmp_path / name)
        loaded = Tokenizer.from_file(tmp_path / name)
        assert loaded.encode_batch(samples).tolist() == ids and loaded.decode_batch(ids) == samples
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "mine.model"))
    assert pieces.encode(samples) == ids and pieces.decode(ids) == samples
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "mine.json"))
    assert [row.ids for row in reference.encode_batch(samples)] == ids and reference.decode_batch(
        ids
    ) == samples


@pytest.mark.parametrize("model", ["bpe", "char-bpe", "unigram"])
@pytest.mark.parametrize("split", [r"\w+", "o200k", None])
def test_no_split_drops_text(texts, model, split):
    tok = Tokenizer.train(texts[:5], vocab_size=500, model=model, split=split)
    assert tok.decode(tok.encode(ODD_TEXT)) == ODD_TEXT


@pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")
@pytest.mark.parametrize("model", MODELS)
def test_a_special_token_is_never_learned(model):
    options = {"split": r" ?\S+" if model == "superbpe" else "whitespace", "special_tokens": ["<x>"]}
    tok = Tokenizer.train("<x> <x> <x> <y> <y>", vocab_size=400, model=model, **options)
    id = tok.special_tokens["<x>"]
    assert tok.spec().tokens.count(b"<x>") == 1
    assert id not in tok.encode("<x>") and id in tok.encode("<x>", allowed_special="all")


def test_normalizers_apply_in_training_and_after():
    tok = Tokenizer.train("ÉTÉ Été", vocab_size=258, normalizer=["strip-accents", "lowercase"])
    assert tok.merges == [(b"e", b"t"), (b"et", b"e")] and tok.encode("ÉtÉ") == [257]


@pytest.mark.parametrize("model", ["char-bpe", "unigram", "char"])
def test_spaces_survive_a_corpus_that_has_none(model):
    text = "".join(random.Random(1).choices([chr(0x4E00 + code) for code in range(100)], k=10_000))
    tok = Tokenizer.train(text, vocab_size=300, model=model)
    assert tok.decode(tok.encode("a b")) == "a b"


def test_rare_characters_fall_outside_the_alphabet():
    tok = Tokenizer.train({"a": 98, "b": 1}, model="char", vocab_size=261, character_coverage=0.99)
    assert tok.tokenize("ab") == ["▁", "a", "<0x62>"]


@pytest.mark.parametrize(
    "name",
    ["gpt2.json", "roberta.json", "bert-uncased.json", "t5.json", "mistral-v1.model", "cl100k_base.tiktoken"],
)
def test_training_like_a_tokenizer_keeps_all_but_its_vocabulary(texts, name):
    old = Tokenizer.from_file(vocabulary(name))
    new = old.train_like(texts, vocab_size=2000)
    assert new.vocab_size == 2000 and new.added_tokens.keys() == old.added_tokens.keys()
    for part in ("model", "normalizers", "splitters", "decoders"):
        assert getattr(new.spec(), part) == getattr(old.spec(), part)
    assert new.tokenize("", add_special_tokens=True) == old.tokenize("", add_special_tokens=True)
    assert old.eos_id is None or new.id_to_token(new.eos_id) == old.id_to_token(old.eos_id)
    text = "The model of the view is in the template."
    assert new.decode(new.encode(text)) == old.decode(old.encode(text))
    assert new.count(text) < len(text) / 2


def test_training_like_gpt2_is_training_with_its_options(texts):
    like = Tokenizer.from_file(vocabulary("gpt2.json")).train_like(texts, vocab_size=1000)
    plain = Tokenizer.train(texts, vocab_size=1000, split="gpt2", special_tokens=["<|endoftext|>"])
    assert (like.spec().tokens, like.merges) == (plain.spec().tokens, plain.merges)


@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_progress_is_reported_for_both_phases(texts, model):
    reports = []
    # With more threads, the one that reports may happen to get no task.
    Tokenizer.train(
        texts, vocab_size=2000, model=model, threads=1, progress=lambda *report: reports.append(report)
    )
    for phase in ("counting", "learning"):
        shares = [done / total for name, done, total in reports if name == phase]
        assert len(shares) > 1 and shares == sorted(shares) and shares[-1] == 1


def test_progress_draws_a_bar_for_each_phase(monkeypatch, capsys):
    monkeypatch.setattr("pybpe._support.progress.DELAY", 0)
    Tokenizer.train("hug pug", vocab_size=257, progress=True)
    drawn = capsys.readouterr().err
    assert "counting" in drawn and "learning" in drawn


@pytest.mark.parametrize("option", ["progress", "token_filter"])
@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_a_callbacks_exception_ends_training(texts, model, option):
    with pytest.raises(ZeroDivisionError):
        Tokenizer.train(texts, vocab_size=2000, model=model, **{option: lambda *_: 1 / 0})


@pytest.mark.posix("signals")
def test_a_signal_stops_training_and_the_counts_survive():
    learned = []

    def signal_midway(phase, done, total):
        if phase == "learning" and total > 260:
            learned.append(done / total)
            signal.raise_signal(signal.SIGALRM)

    trainer = Trainer(progress=signal_midway).count("".join(random.Random(1).choices("abcdefgh", k=300_000)))
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            trainer.train(20_000)
    finally:
        signal.signal(signal.SIGALRM, earlier)
    assert len(learned) == 1 and learned[0] < 1
    assert trainer.train(260).vocab_size == 260


def unread():
    raise AssertionError("the corpus was read before the options were checked")
    yield


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocab_size": 255}, "alone take 256 ids"),
        ({"vocab_size": 256, "special_tokens": ["<a>"]}, "alone take 257 ids"),
        ({"vocab_size": 100, "model": "unigram"}, "256 of them for byte_fallback"),
        ({"vocab_size": 0}, "vocab_size must be at least 1"),
        ({"vocab_size": 3e4}, "vocab_size must be an integer"),
        ({"vocab_size": 10**7}, "from 1 to 2000000"),
        ({"model": "bep"}, "no model 'bep'"),
        ({"split": "gpt-2"}, "no split called 'gpt-2'"),
        ({"split": "(a"}, "regular expression"),
        ({"normalizer": "nfx"}, "no normalizer 'nfx'"),
        ({"special_tokens": [""]}, "must not be empty"),
        ({"special_tokens": [1]}, "must be a str"),
        ({"special_tokens": {"<a>": 300}}, "the last id is 299"),
        ({"special_tokens": {"<a>": 1, "<b>": 1}}, "cannot both have the id 1"),
        ({"special_tokens": {"<a>": -1}}, "must be at least 0"),
        ({"digits": 0}, "digits must be at least 1"),
        ({"vocab_size": None}, "pass vocab_size="),
        ({"end_of_word": "_"}, "char-bpe"),
        ({"model": "unigram", "min_frequency": 2}, "min_frequency= does not apply"),
        ({"model": "unigram", "character_coverage": 99.5}, "at most 1"),
        ({"model": "wordpiece", "score": "best"}, "'frequency' or 'likelihood'"),
        ({"threads": 0}, "threads must be at least 1"),
    ],
    ids=str,
)
def test_bad_options_are_refused_before_the_corpus_is_read(options, message):
    with pytest.raises(pybpe.Error, match=message):
        Tokenizer.train(unread(), **{"vocab_size": 300, **options})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (None, "nothing to train on"),
        ("", "corpus is empty"),
        ([], "corpus is empty"),
        ({"a": 0}, "corpus is empty"),
        ({"a": -1}, "count of 'a' is -1"),
        ({"a": 1.5}, "whole counts"),
        ({"ab": 2**62, "cd": 2**62}, "add up to more"),
        ([1], "item 0"),
    ],
    ids=str,
)
def test_bad_corpora_are_refused(texts, message):
    with pytest.raises(pybpe.Error, match=message):
        Tokenizer.train(texts, vocab_size=300)


def test_a_trainer_refuses_a_mistyped_option():
    with pytest.raises(pybpe.Error, match="no option min_freq="):
        Trainer(min_freq=2)


def test_max_merges_needs_no_vocab_size():
    reports = []
    tok = Tokenizer.train(
        "hug pug", max_merges=2, special_tokens=["<a>"], progress=lambda *r: reports.append(r)
    )
    assert tok.vocab_size == 259 and reports[-1] == ("learning", 259, 259)


def test_a_numpy_integer_limits_a_token_as_an_int_does():
    tok = Tokenizer.train("abcd", vocab_size=259, max_merges=3, max_token_length=numpy.int64(4))
    assert tok.merges == [(b"a", b"b"), (b"c", b"d")]


def test_trace_tells_of_skipped_records(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "ab"}\nbroken\n')
    with pytest.warns(TrainingWarning, match="skipped: 1"):
        assert next(trace(files=tmp_path, skip_bad=True)).token == b"ab"
