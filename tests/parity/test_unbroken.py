"""Long runs with nothing to split at, which take the engine's rarest paths."""

import time

import pytest

from asv_bench.benchmarks.worst_cases import ALPHABETS, unbroken_text

from .references import load, reference

NAMES = ["gpt2.json", "deepseek.json", "o200k_base.tiktoken", "mistral-v1.model", "bert-uncased.json"]


@pytest.mark.parametrize("kind", ALPHABETS)
@pytest.mark.parametrize("name", [*NAMES, "modernbert.json", "t5.json", "t5.model"])
def test_an_unbroken_run_has_the_right_ids(name, kind):
    text = unbroken_text(kind, 100_000)
    assert load(name).encode(text) == reference(name).encode(text)


@pytest.mark.parametrize("name", ["gpt2.json", "mistral-v1.model", "bert-uncased.json", "t5.json"])
def test_a_run_of_10_mb_is_far_from_quadratic(name):
    """Quadratic time would be hours. The two BPE models must also give the whole text back."""
    tok = load(name)
    for kind in ALPHABETS:
        text, start = unbroken_text(kind), time.process_time()
        ids = tok.encode(text)
        assert time.process_time() - start < 10, kind
        if name in ("gpt2.json", "mistral-v1.model"):
            is_whole = tok.decode(ids) == text  # outside the assert, which would diff the two
            assert is_whole, kind
