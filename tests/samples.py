"""Published tokenizers and awkward text, for the tests of the Python interface."""

from functools import cache

from hypothesis import strategies as st

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer

# Byte-level BPE, with trimmed offsets and a template; SentencePiece BPE; WordPiece; Unigram.
FAMILIES = ("gpt2.json", "roberta.json", "mistral-v1.model", "bert-uncased.json", "t5.json")

_PIECES = [
    *("the", " quick", " Zürich", "unbelievably", "x" * 120, "12345", "'s", ".", ". ", "! ", '." '),
    *(" ", "    ", "\t", "\n", "\n\n", "\r\n", "\x00", "\u200b", "\ufeff"),
    *("東京", "龘", "。", "한국어", "मराठी", "e\u0301", "ﬃ", "㍿", "👍🏽", "👩\u200d💻", "\U0010fffd"),
    *("<s>", "</s>", "[SEP]", "<|endoftext|>"),
]
awkward_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=80).map("".join)


@cache
def load(name):
    return Tokenizer.from_file(vocabulary(name))
