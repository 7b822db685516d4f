"""BPE whose later merges cross spaces."""

import pytest
import tokenizers

import pybpe
from asv_bench.benchmarks.data import documents
from pybpe import Tokenizer
from pybpe.training import Trainer

TEXT = "by the way it is 2024\n" * 9


def test_later_merges_join_words():
    within = Tokenizer.train(TEXT, max_merges=8, digits=1)
    tok = Tokenizer.train(iter([TEXT]), model="superbpe", max_merges=12, transition=264, digits=1)
    assert tok.merges[:8] == within.merges and tok.vocab_size == 268
    assert any("Ġ" in token[1:] for token in tok.tokenize("by the way it is"))
    assert (
        tok.train_like(TEXT).merges == Tokenizer.train(TEXT, model="superbpe", max_merges=12, digits=1).merges
    )


def test_a_token_has_at_most_four_words():
    with pytest.warns(pybpe.training.TrainingWarning):
        tok = Tokenizer.train("a b c d e f g h i\n" * 9, model="superbpe", vocab_size=400)
    assert max(len(token.split()) for token in tok.spec().tokens) == 4


def test_english_takes_a_tenth_fewer_tokens_and_tokenizers_agrees(tmp_path, texts):
    english = documents("english", 4_000_000)
    held_out = english[::10]
    del english[::10]
    plain, tok = (Tokenizer.train(english, vocab_size=16_000, model=model) for model in ("bpe", "superbpe"))
    assert sum(tok.count_batch(held_out)) < 0.9 * sum(plain.count_batch(held_out))
    tok.save(tmp_path / "tokenizer.json")
    samples = [*texts[::5], " a  b\t\tc \r\n\n 12345 ٣\u00a0\u2028x\x85 ", "no end " * 50_000]
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ids = tok.encode_batch(samples).tolist()
    assert [row.ids for row in reference.encode_batch(samples)] == ids and tok.decode_batch(ids) == samples


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transition": 301}, "from 256 to 300 ids"),
        ({"split": "whitespace"}, "keeps their spaces"),
        ({"model": "bpe", "transition": 260}, "transition= does not apply"),
        ({"vocab_size": 100}, "alone take 256"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises(pybpe.Error, match=message):
        Tokenizer.train(TEXT, **{"model": "superbpe", "vocab_size": 300, **options})


def test_it_cannot_be_traced():
    with pytest.raises(pybpe.Error, match="cannot be traced"):
        Trainer("superbpe").count(TEXT).trace()
