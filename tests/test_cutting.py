"""Words are cut into fragments, and some added tokens are left in the text, without changing any id."""

import json
import random

import pytest
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from pybpe import Tokenizer


def load(reference, tmp_path):
    reference.save(str(tmp_path / "tokenizer.json"))
    return Tokenizer.from_file(tmp_path / "tokenizer.json")


@pytest.mark.parametrize("seed", range(12))
def test_unigram_ties_depend_on_the_whole_word(seed, tmp_path):
    """Of "aa" + "a" and "a" + "aa", rounding picks one by the score of all that the word has before."""
    rng = random.Random(seed)
    pieces = ["▁", "▁a", "a", "aa", ",", ",,", "猫", "猫猫", "犬", "犬猫", "1", "11"]
    vocabulary = [("<unk>", 0.0), *((piece, -rng.uniform(5, 9)) for piece in pieces)]
    vocabulary += [(f"<0x{byte:02X}>", -20.0) for byte in range(256)] * (seed % 3 == 0)
    reference = tokenizers.Tokenizer(models.Unigram(vocabulary, 0, seed % 3 == 0))
    reference.add_special_tokens(["<unk>"])
    reference.pre_tokenizer = pre_tokenizers.Metaspace(split=seed % 2 == 0)
    tok = load(reference, tmp_path)
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for _ in range(100):
        text = "".join(letter * rng.choice([1, 2, 3, 5]) for letter in rng.choices("aa,,猫猫犬11鳥 ", k=40))
        expected = reference.encode(text)
        assert tok.encode(text) == expected.ids, text
        found = tok.encode(text, offsets=True)
        assert (found.tolist(), list(found.offsets)) == (expected.ids, expected.offsets), text


@pytest.mark.parametrize(
    ("more_merges", "more_added"),
    [([], []), ([("a", "\n")], []), ([("\n", "▁")], []), ([], ["\na"]), ([], ["a\n"]), ([], ["\n" * 5])],
)
def test_runs_of_line_feeds_that_are_added_tokens(more_merges, more_added, tmp_path):
    """As in Gemma. The merges make some of these runs into their tokens, but not all."""
    merges = [("\n", "\n"), ("\n\n", "\n\n"), ("▁", "a"), ("▁", "▁"), ("a", "a"), *more_merges]
    tokens = [*(f"<0x{byte:02X}>" for byte in range(256)), *"a▁\n\t", *map("".join, merges), "\n" * 3]
    model = models.BPE({token: id for id, token in enumerate(tokens)}, merges, byte_fallback=True)
    reference = tokenizers.Tokenizer(model)
    reference.normalizer = normalizers.Replace(" ", "▁")
    reference.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    added = ["\n", "\n" * 2, "\n" * 3, "\n" * 4, "\t", "▁▁", *more_added]
    reference.add_tokens([tokenizers.AddedToken(text, normalized=False) for text in added])
    tok, rng = load(reference, tmp_path), random.Random(0)
    for _ in range(150):
        text = "".join(c * rng.choice([1, 1, 2, 3, 4, 7, 70]) for c in rng.choices("a ▁\n\n\té", k=12))
        expected = reference.encode(text)
        assert tok.encode(text) == expected.ids, json.dumps(text)
        assert list(tok.encode(text, word_ids=True).word_ids) == expected.word_ids, json.dumps(text)
