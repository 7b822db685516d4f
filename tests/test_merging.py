"""The heap, the lanes and the windows against the oracle, on small random vocabularies."""

import random
from array import array

import pytest

from pybpe import Tokenizer
from pybpe.spec import Model, Spec, SpecFlag, Split, Step
from tests.oracle import merge, single_bytes

BYTES = single_bytes(range(256))
ALPHABETS = ["ab", "abc", "aé猫", "猫犬鳥ね", "a 猫\U0001f9ad"]
LENGTHS = [1, 2, 3, 5, 15, 16, 17, 63, 64, 65, 130, 300]


def random_merges(rng, symbols, count):
    """In no sensible order, with several ways to make some tokens, and tokens that nothing reaches."""
    tokens, merges = sorted(set(symbols)), []
    while len(merges) < count:
        pair = rng.choice(tokens), rng.choice(tokens)
        if pair not in merges and len(b"".join(pair)) < 24:
            merges.append(pair)
            tokens.append(b"".join(pair))
    if rng.random() < 0.5:
        rng.shuffle(merges)
    return merges, sorted({b"".join(pair) for pair in merges})


def random_words(rng, alphabet, tokens):
    words = ["".join(rng.choices(alphabet, k=length)).encode() for length in LENGTHS]
    words += [b"".join(rng.choices(tokens, k=count)) for count in (1, 1, 1, 2, 8, 30)]
    return [*words, alphabet[0].encode() * 200, alphabet.encode() * 50]


def check(spec, words, expected):
    tok = Tokenizer(spec)
    wanted = [[spec.tokens.index(token) for token in expected(word)] for word in words]
    assert tok.encode_batch(words).tolist() == wanted
    assert tok.encode_batch(words).tolist() == wanted  # from the cache
    assert tok.encode_batch(words, offsets=True).tolist() == wanted
    return tok, wanted


@pytest.mark.parametrize("seed", range(60))
def test_listed_merges(seed):
    rng = random.Random(seed)
    alphabet, ignore_merges = ALPHABETS[seed % len(ALPHABETS)], seed % 3 == 0
    merges, made = random_merges(rng, single_bytes(alphabet.encode()), rng.choice([4, 20, 60]))
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL | SpecFlag.IGNORE_MERGES * ignore_merges)
    spec.tokens = BYTES + made
    spec.merges = array("I", [spec.tokens.index(token) for pair in merges for token in pair])
    ranks = {pair: rank for rank, pair in enumerate(merges)}

    def expected(word):
        if ignore_merges and word in made:
            return [word]
        return merge(single_bytes(word), lambda *pair: ranks.get(pair))

    words = random_words(rng, alphabet, made)
    tok, wanted = check(spec, words, expected)
    # A dropout too small ever to happen sends each word through the heap.
    through_heap = [ids for word, ids in zip(words, wanted, strict=True) if word not in made]
    assert tok.encode_batch([w for w in words if w not in made], dropout=1e-300).tolist() == through_heap


@pytest.mark.parametrize("seed", range(40))
def test_ranked_tokens_merge_by_any_split_and_ties_go_left(seed):
    rng = random.Random(seed)
    alphabet = ALPHABETS[seed % len(ALPHABETS)]
    characters = [character.encode() for character in alphabet]
    _, made = random_merges(rng, characters, rng.choice([4, 20, 60]))
    spec = Spec(Model.BPE, SpecFlag.RANKED)
    spec.tokens = characters + made
    spec.scores = array("d", [-rng.randrange(rng.choice([3, 1000])) for _ in spec.tokens])
    ranks = {token: -score for token, score in zip(spec.tokens, spec.scores, strict=True)}

    def expected(word):
        return merge([c.encode() for c in word.decode()], lambda left, right: ranks.get(left + right))

    check(spec, random_words(rng, alphabet, made), expected)


def test_a_word_whose_end_decides_its_start():
    """Later pairs rank lower, so no window can be spliced, and the heap must take the word."""
    letters = [chr(0x4E00 + i).encode() for i in range(1501)]
    spec = Spec(Model.BPE)
    spec.tokens = letters + [a + b for a, b in zip(letters, letters[1:], strict=False)]
    spec.merges = array("I", [i + side for i in reversed(range(1500)) for side in (0, 1)])
    tok = Tokenizer(spec)
    assert tok.encode(b"".join(letters)) == [0, *range(1502, 3001, 2)]
    assert tok.encode(b"".join(letters[:-1])) == list(range(1501, 3001, 2))


def test_a_small_cache_gives_the_same_ids():
    rng = random.Random(1)
    merges, made = random_merges(rng, single_bytes(b"abcdef"), 100)
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    spec.tokens, spec.splitters = BYTES + made, [Step(Split.WHITESPACE)]
    spec.merges = array("I", [spec.tokens.index(token) for pair in merges for token in pair])
    text = " ".join("".join(rng.choices("abcdef", k=rng.randrange(1, 30))) for _ in range(60_000))
    uncached = Tokenizer(spec).encode(text, dropout=1e-300)
    assert Tokenizer(spec, cache_bytes=1).encode(text) == uncached == Tokenizer(spec).encode(text)


@pytest.mark.parametrize("seed", range(10))
def test_a_word_of_many_windows(seed):
    rng = random.Random(seed)
    alphabet = ALPHABETS[seed % 2]
    merges, made = random_merges(rng, single_bytes(alphabet.encode()), rng.choice([20, 60]))
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    spec.tokens = BYTES + made
    spec.merges = array("I", [spec.tokens.index(token) for pair in merges for token in pair])
    tok = Tokenizer(spec)
    word = "".join(letter * rng.choice([1] * 30 + [2, 9, 200]) for letter in rng.choices(alphabet, k=4000))
    assert tok.encode(word) == tok.encode(word, dropout=1e-300)
