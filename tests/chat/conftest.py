import pytest

from pybpe import Tokenizer


@pytest.fixture(scope="session")
def smol():
    return Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
