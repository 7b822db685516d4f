"""Held-out documents, and windows for a training loop."""

import gzip
import pickle

import numpy
import pytest

from pybpe import Shards, errors, tokenize_corpus
from pybpe._shards.hashing import shuffled

from .files import contents, documents_in, json_lines, write


@pytest.fixture(scope="module")
def split(tmp_path_factory, tiny, notes_file):
    out = tmp_path_factory.mktemp("split")
    tokenize_corpus(tiny, notes_file, out, validation=0.1, shard_tokens=50_000, threads=1)
    return out


def test_each_document_goes_to_one_side(split, tiny, notes):
    shards = Shards(split)
    held_out = documents_in(shards.validation, tiny)
    chosen = set(held_out)
    assert held_out == [note for note in notes if note in chosen]
    assert documents_in(shards, tiny) == [note for note in notes if note not in chosen]
    assert 240 < len(held_out) == shards.manifest.validation.documents < 360
    assert [int(note.split()[1][:-1]) for note in held_out[:5]] == [34, 40, 45, 58, 61]  # in every release
    Shards(split / "validation").verify()


def test_the_split_depends_on_neither_threads_nor_files(tmp_path, split, tiny, notes):
    write(tmp_path / "d/a.jsonl.gz", gzip.compress(json_lines(notes[:1000]), 1))
    write(tmp_path / "d/b.txt", "\n".join(notes[1000:]).encode())
    options = {"validation": 0.1, "shard_tokens": 50_000, "separator": "\n", "threads": 3}
    tokenize_corpus(tiny, tmp_path / "d", tmp_path / "out", **options)
    manifests = dict.fromkeys(["manifest.json", "validation/manifest.json"])
    assert contents(tmp_path / "out") | manifests == contents(split) | manifests


def test_a_long_document_is_held_out_whole(tmp_path, tiny):
    books = [f"Book {number} " + "word " * 230_000 for number in range(4)]
    text, records = (
        write(tmp_path / "a.txt", "\n".join(books).encode()),
        write(tmp_path / "a.jsonl", json_lines(books)),
    )
    tokenize_corpus(tiny, [text, records], tmp_path / "out", separator="\n", validation=0.5)
    shards = Shards(tmp_path / "out")
    training, held_out = documents_in(shards, tiny), documents_in(shards.validation, tiny)
    assert held_out and set(training).isdisjoint(held_out)
    assert sorted(training + held_out) == sorted(books * 2)


@pytest.mark.parametrize(
    "lost", ["shard-000012.bin", "validation/shard-000001.bin", "validation/manifest.json"]
)
def test_either_side_is_mended(tmp_path, split, tiny, notes_file, lost):
    for name, data in contents(split).items():
        write(tmp_path / name, data)
    (tmp_path / lost).unlink()
    tokenize_corpus(tiny, notes_file, tmp_path, validation=0.1, shard_tokens=50_000)
    assert contents(tmp_path) == contents(split)


@pytest.mark.parametrize("share", [1, -0.1, 5, float("nan"), "0.1", True])
def test_a_wrong_share_is_refused(tmp_path, tiny, notes_file, share):
    with pytest.raises(errors.Error, match="validation must be a share"):
        tokenize_corpus(tiny, notes_file, tmp_path, validation=share)


def test_an_empty_validation_set_is_told(tmp_path, tiny, notes_file):
    with pytest.warns(UserWarning, match="no document was held out"):
        tokenize_corpus(tiny, notes_file, tmp_path, validation=1e-9)
    assert Shards(tmp_path).validation.document_count == 0


def test_windows(split):
    shards = Shards(split)
    whole = numpy.concatenate(list(shards))
    expected = whole[: len(whole) // 999 * 999].reshape(-1, 999)
    assert numpy.array_equal(list(shards.windows(999)), expected)
    windows = pickle.loads(pickle.dumps(shards.windows(999, seed=1)))
    rows = [row.tobytes() for row in windows]
    in_order = [row.tobytes() for row in expected.astype(numpy.int64)]
    assert sorted(rows) == sorted(in_order) and rows != in_order
    assert rows != [row.tobytes() for row in shards.windows(999, seed=2)]
    assert [row.tobytes() for row in windows[1::8]] == rows[1::8]
    assert windows[numpy.int64(-1)].tobytes() == rows[-1]
    with pytest.raises(errors.ArgumentError, match="longer than all"):
        shards.windows(len(whole) + 1)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 16, 17, 1000])
def test_a_shuffle_takes_each_index_once(count):
    assert sorted(shuffled(index, count, 7) for index in range(count)) == list(range(count))


def test_a_shuffle_mixes_well():
    order = numpy.array([shuffled(index, 10_000, 0) for index in range(10_000)])
    assert abs(numpy.corrcoef(order, numpy.arange(10_000))[0, 1]) < 0.03
    assert abs(numpy.corrcoef(order[1:], order[:-1])[0, 1]) < 0.03
