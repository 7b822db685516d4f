import itertools

import tokenizers

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.spec import Spec, Split, Step


def test_a_space_is_rewritten_wherever_it_falls_in_a_vector():
    spec = Spec()
    spec.tokens = [b"a", "▁".encode()]
    spec.splitters = [Step(Split.METASPACE, text="▁".encode())]
    tokenizer = Tokenizer(spec)
    for before in range(50):
        for after in range(20):
            assert tokenizer.encode("a" * before + " " + "a" * after) == [0] * before + [1] + [0] * after


def test_a_first_word_after_characters_that_a_map_removes(tmp_path):
    reference = tokenizers.Tokenizer.from_file(str(vocabulary("xlmr.json")))
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="first")
    reference.save(str(tmp_path / "first.json"))
    parts = ["\v", "\x01", "a", " ", "\ufb01", "\xa8", "\u4f60", "<mask>"]
    texts = ["".join(chosen) for chosen in itertools.product(parts, repeat=3)]
    tok = Tokenizer.from_file(tmp_path / "first.json")
    for offsets in (False, True):
        rows = tok.encode_batch(texts, allowed_special="all", offsets=offsets).tolist()
        assert rows == [row.ids for row in reference.encode_batch(texts)]
