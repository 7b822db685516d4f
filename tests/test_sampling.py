"""Unigram's random and n best segmentations, against a list of all of them and against SentencePiece."""

import math
from collections import Counter

import pytest
import sentencepiece

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.errors import ArgumentError, ArgumentTypeError, LimitError, UnsupportedError

TEXT = "the theme then that he ate the heat at the theatre, and the hat"
DRAWS = 6000


@pytest.fixture(scope="module", params=["default", "gpt2"])
def tok(request):
    return Tokenizer.train(TEXT, model="unigram", vocab_size=285, split=request.param)


def all_segmentations(tok, text):
    """{ids: score}, by trying every token at every place."""
    spec = tok.spec()

    def paths(rest):
        if not rest:
            yield (), 0.0
        for id, token in enumerate(spec.tokens):
            if not spec.token_flags.get(id) and rest.startswith(token):
                yield from (((id, *ids), score + spec.scores[id]) for ids, score in paths(rest[len(token) :]))

    return dict(paths(b"".join(spec.tokens[id] for id in tok.encode(text))))


def assert_drawn_by(rows, scores, alpha):
    seen = Counter(map(tuple, rows))
    total = sum(math.exp(alpha * score) for score in scores.values())
    assert seen.keys() <= scores.keys()
    for ids, score in scores.items():
        expected = len(rows) * math.exp(alpha * score) / total
        assert abs(seen[ids] - expected) <= 4.5 * math.sqrt(expected) + 2


@pytest.mark.parametrize("alpha", [0, 0.1, 1])
@pytest.mark.parametrize("nbest_size", [None, -1, 3])
def test_segmentations_are_drawn_by_their_probability(tok, alpha, nbest_size):
    scores = all_segmentations(tok, "the theatre")
    assert len(scores) > 5
    if nbest_size == 3:
        scores = {tuple(ids): score for ids, score in tok.encode_nbest("the theatre", 3)}
    rows = tok.encode_batch(["the theatre"] * DRAWS, alpha=alpha, nbest_size=nbest_size, seed=1)
    assert_drawn_by(rows.tolist(), scores, alpha)


@pytest.mark.parametrize("n", [1, 2, 7, 1024])
@pytest.mark.parametrize("text", ["", "the theatre", "that heat then"])
def test_the_n_best_are_the_best_of_all(tok, text, n):
    scores = all_segmentations(tok, text)
    found = tok.encode_nbest(text, n)
    assert [score for _, score in found] == sorted(scores.values(), reverse=True)[:n]
    assert all(scores.pop(tuple(ids)) == score for ids, score in found)


@pytest.mark.parametrize("nbest_size", [None, 50])
def test_sampling_keeps_the_text_and_the_other_options(tok, nbest_size):
    text = (TEXT + " 猫 ") * 900
    chance = {"alpha": 0.1, "nbest_size": nbest_size, "seed": 5}
    drawn = tok.encode(text, offsets=True, threads=1, **chance)
    assert tok.decode(drawn) == text
    assert drawn.tolist() == tok.encode(text, threads=4, **chance).tolist() != tok.encode(text).tolist()
    assert drawn.offsets[-1][1] == len(text)
    assert tok.encode(text, max_length=9, **chance) == drawn.tolist()[:9]
    assert tok.decode_bytes(tok.encode(b"the\xe7\x8c", **chance)) == tok.decode_bytes(
        tok.encode(b"the\xe7\x8c")
    )


def test_added_tokens_and_the_post_processor_are_in_each_segmentation():
    t5 = Tokenizer.from_file(vocabulary("t5.json"))
    text = "hello<extra_id_0> world"
    found = t5.encode_nbest(text, 5, allowed_special="all")
    assert found[0][0] == t5.encode(text, allowed_special="all")
    assert all(ids[-1] == 1 and 32099 in ids for ids, _ in found)
    drawn = t5.encode_batch([text] * 200, alpha=0, nbest_size=5, allowed_special="all", seed=0)
    assert set(map(tuple, drawn.tolist())) == {tuple(ids) for ids, _ in found}


def test_sentencepiece_has_the_same_n_best_and_chances():
    path = str(vocabulary("t5.model"))
    tok, reference = Tokenizer.from_file(path), sentencepiece.SentencePieceProcessor(path)
    for line in [*filter(str.strip, documents("english", 3000)[0].splitlines()), "a 猫猫 cat"]:
        found = tok.encode_nbest(line, 8, add_special_tokens=False)
        ours, theirs = [ids.tolist() for ids, _ in found], reference.nbest_encode(line, nbest_size=8)
        scores = [[sum(map(reference.get_score, ids)) for ids in rows] for rows in (ours, theirs)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    text = "a 猫猫 hat"
    scores = {tuple(ids): score for ids, score in tok.encode_nbest(text, 1024, add_special_tokens=False)}
    sentencepiece.set_random_generator_seed(1)
    sampled = reference.encode([text] * DRAWS, enable_sampling=True, alpha=0.2, nbest_size=-1, num_threads=1)
    assert_drawn_by(sampled, scores, 0.2)
    drawn = tok.encode_batch([text] * DRAWS, alpha=0.2, seed=1, add_special_tokens=False)
    assert_drawn_by(drawn.tolist(), scores, 0.2)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"alpha": -1}, ArgumentError),
        ({"alpha": math.nan}, ArgumentError),
        ({"alpha": math.inf}, ArgumentError),
        ({"alpha": "0.1"}, ArgumentTypeError),
        ({"nbest_size": 4}, ArgumentError),
        ({"alpha": 1, "nbest_size": 0}, ArgumentError),
        ({"alpha": 1, "nbest_size": 1025}, LimitError),
    ],
)
def test_bad_options_are_refused(tok, options, error):
    with pytest.raises(error, match=r"alpha|best"):
        tok.encode("the", **options)


def test_other_models_refuse():
    bpe = Tokenizer.train(TEXT, vocab_size=260)
    with pytest.raises(UnsupportedError, match="Unigram"):
        bpe.encode("the", alpha=0.1)
    with pytest.raises(UnsupportedError, match="Unigram"):
        bpe.encode_nbest("the", 2)
