import pytest

from pybpe import Tokenizer

from .writing import head


@pytest.fixture
def load(tmp_path):
    """Loads a file that has these keys, or these bytes."""

    def load(contents, **options):
        path = tmp_path / "model.gguf"
        path.write_bytes(contents if isinstance(contents, bytes) else head(contents))
        return Tokenizer.from_file(path, **options)

    return load
