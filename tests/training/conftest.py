import pytest

from asv_bench.benchmarks.data import documents


@pytest.fixture(scope="session")
def texts():
    return documents("english", 300_000) + documents("multilingual", 100_000)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Makes files in an empty working folder: write(a="text") makes a.txt."""
    monkeypatch.chdir(tmp_path)

    def write_files(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.txt").write_bytes(text.encode())

    return write_files
