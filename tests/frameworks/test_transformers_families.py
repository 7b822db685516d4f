"""The comparison of tests/integrations, for more and larger families, and with torch's tensors."""

import pytest
import torch

from ..integrations.comparing import BERT, SENTENCE, compare_family, load, patched, restore_originals, status

FAMILIES = [
    "FacebookAI/xlm-roberta-base",
    "openai/whisper-tiny",
    "answerdotai/ModernBERT-base",
    "qwen3",
    "gemma3",
]


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("name", FAMILIES)
def test_random_calls(name, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "0")  # some of the calls make tokenizers panic
    compare_family(name)


def test_tensors():
    tokenizer = load(BERT)
    options = {"padding": True, "return_offsets_mapping": True, "return_length": True, "return_tensors": "pt"}
    restore_originals()
    wanted = tokenizer([SENTENCE, "Hi"], **options)
    texts = tokenizer.batch_decode(wanted["input_ids"])
    with patched():
        found = tokenizer([SENTENCE, "Hi"], **options).to("cpu")
        assert tokenizer.batch_decode(found["input_ids"]) == texts
    torch.testing.assert_close(dict(found), dict(wanted), rtol=0, atol=0)
    assert (status(tokenizer).calls, status(tokenizer).fallbacks) == (3, {})
