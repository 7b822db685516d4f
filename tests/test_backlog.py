"""Short texts share one pass of the encode loop, and none of them can tell.

Texts never share a pass when offsets are wanted, so that call is the reference.
"""

import random

import pytest

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer
from pybpe.spec import Model, Spec, SpecFlag, TokenFlag
from tests.test_scanners import hard_texts
from tests.test_seams import WITH_SEAMS, load


def mixed_texts(tok, seed):
    """Lines, among them empty ones, ones with no word, words too long to cache, and long texts."""
    rng = random.Random(seed)
    real = [text for corpus in CORPORA for text in documents(corpus, 15_000)]
    lines = [line for text in real for line in text.split("\n")]
    texts = [*rng.sample(lines, 500), *hard_texts(100, seed), *["", " ", "\0", "\n\n"] * 10]
    texts += ["x" * 300, "a " + "qz" * 200 + " b", "1 " * 2900, "," * 6000, "\n".join(real)[:20_000]]
    texts += [f"a{token}{token} b{token}" for token in list(tok.special_tokens)[:5]]
    rng.shuffle(texts)
    return texts


@pytest.mark.parametrize("name", [*WITH_SEAMS, "t5.model", "xlmr.json"])
@pytest.mark.parametrize("options", [{}, {"add_special_tokens": False}, {"allowed_special": "all"}], ids=str)
def test_each_text_has_its_own_ids(name, options):
    tok = load(name)
    texts = mixed_texts(tok, name)
    expected = tok.encode_batch(texts, offsets=True, **options).tolist()
    for threads in 1, 3:
        assert tok.encode_batch(texts, threads=threads, **options).tolist() == expected
        assert tok.count_batch(texts, threads=threads, **options) == list(map(len, expected))


@pytest.mark.parametrize("name", ["bert-uncased.json", "roberta.json", "xlmr.json", "mistral-v3.model"])
@pytest.mark.parametrize("with_pairs", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_length": 16},
        {"max_length": 17, "truncation_side": "left"},
        {"max_length": 64, "overflow": True},
    ],
    ids=str,
)
def test_rows_are_shaped_alike(name, with_pairs, options):
    tok = load(name)
    texts = mixed_texts(tok, name)
    pairs = [text[:100] for text in reversed(texts)] if with_pairs else None
    shared, alone = (tok.encode_batch(texts, pairs, offsets=wanted, **options) for wanted in (False, True))
    assert shared.tolist() == alone.tolist()
    assert shared.type_ids == alone.type_ids
    assert shared.sources == alone.sources


@pytest.mark.parametrize("name", WITH_SEAMS)
def test_no_character_is_put_together_from_two_texts(name):
    tok, rng = load(name), random.Random(name)
    data = "".join([*hard_texts(100), documents("cjk", 3000)[0]]).encode()
    cuts = sorted(rng.sample(range(len(data)), len(data) // 20))
    parts = [data[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]
    assert tok.encode_batch(parts).tolist() == [tok.encode(part).tolist() for part in parts]


def test_stray_bytes_stay_one_unknown_token_whatever_text_follows():
    spec = Spec(Model.BPE, SpecFlag.FUSE_UNKNOWN)
    spec.tokens, spec.merges = [b"?", "猫".encode(), b"a", b"aa"], [2, 2]
    spec.token_flags = {0: TokenFlag.UNKNOWN}
    first = "犬".encode() * 20 + "猫".encode()[:1]
    assert Tokenizer(spec).encode_batch([first, "猫".encode()[1:]]).tolist() == [[0], [0]]
