"""Long runs with nothing to split at, which take the engine's rarest paths."""

import pytest

from asv_bench.benchmarks.worst_cases import ALPHABETS, unbroken_text

from .references import load, reference

NAMES = ["gpt2.json", "deepseek.json", "o200k_base.tiktoken", "mistral-v1.model", "bert-uncased.json"]


@pytest.mark.parametrize("kind", ALPHABETS)
@pytest.mark.parametrize("name", [*NAMES, "modernbert.json", "t5.json", "t5.model"])
def test_an_unbroken_run_has_the_right_ids(name, kind):
    text = unbroken_text(kind, 100_000)
    assert load(name).encode(text) == reference(name).encode(text)
