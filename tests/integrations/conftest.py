import pytest


@pytest.fixture(autouse=True)
def quick_tokenizers(monkeypatch):
    """The random calls make tokenizers panic, and its threads cost more than they save on short texts."""
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
