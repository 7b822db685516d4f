"""Reading side by side."""

import gzip
import os
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybpe import errors, tokenize_corpus
from pybpe._corpus import reading, threads
from pybpe._corpus.documents import Corpus
from pybpe._corpus.parallel import map_batches
from pybpe._corpus.threads import BYTES_A_THREAD, map_lanes
from pybpe._shards import pieces, writer

from .files import TWO_RECORDS, contents, json_lines, write

PATIENCE = 30  # seconds


def slowly(items):
    for item in items:
        time.sleep(0)
        yield item


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(0, 30), max_size=12), max_size=25), st.integers(1, 12), st.booleans())
def test_results_come_in_order_whatever_they_weigh(lanes, thread_count, may_shelve):
    new_shelf = (lambda: float) if may_shelve else None
    results = map_lanes(
        lambda item: item << 20,
        map(slowly, lanes),
        thread_count,
        lambda size: size * (type(size) is int),
        new_shelf,
    )
    assert list(results) == [item << 20 for lane in lanes for item in lane]


def test_more_than_eight_lanes_are_read_at_once():
    together = threading.Barrier(20, timeout=PATIENCE)

    def lane(number):
        together.wait()
        yield number

    assert list(map_lanes(str, map(lane, range(20)), 20, len)) == list(map(str, range(20)))


@pytest.mark.parametrize("failing", ["reading", "work"])
def test_an_error_waits_for_its_turn(failing):
    failed = threading.Event()

    def fail():
        failed.set()
        raise errors.DataError

    def first():
        assert failed.wait(PATIENCE)
        yield 1

    second = iter(fail, None) if failing == "reading" else [0]
    results = map_lanes(lambda item: item or fail(), [first(), second], 2, int)
    assert next(results) == 1
    with pytest.raises(errors.DataError):
        next(results)


def test_later_lanes_wait_once_they_hold_too_much():
    drawn, held_at_once = [], []

    def first():
        time.sleep(0.1)
        held_at_once.append(len(drawn))
        yield 0

    results = map_lanes(drawn.append, [first(), range(100)], 2, lambda _: BYTES_A_THREAD)
    assert len(list(results)) == 101
    assert held_at_once[0] <= 2


def test_shelved_ids_give_the_same_shards(tmp_path, monkeypatch, tiny, notes):
    for number in range(3):
        write(tmp_path / f"d/{number}.jsonl.gz", gzip.compress(json_lines(notes[number:]), 0))
    options = {"format": "megatron", "shard_tokens": 2_000_000, "validation": 0.1}
    tokenize_corpus(tiny, tmp_path / "d", tmp_path / "one", threads=1, **options)
    shelved, put, batches_for = threading.Event(), pieces.Shelf.put, Corpus.batches_for

    def first_file_last(section, tokenizer):
        assert not section.sources[0].path.endswith("0.jsonl.gz") or shelved.wait(PATIENCE)
        yield from batches_for(section, tokenizer)

    monkeypatch.setattr(reading, "RECORD_BLOCK_BYTES", 1 << 18)
    monkeypatch.setattr(threads, "BYTES_A_THREAD", 3 << 17)
    monkeypatch.setattr(pieces.Shelf, "put", lambda *arguments: (put(*arguments), shelved.set())[0])
    monkeypatch.setattr(Corpus, "batches_for", first_file_last)
    tokenize_corpus(tiny, tmp_path / "d", tmp_path / "many", threads=3, **options)
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_a_shard_with_a_failed_write_is_not_published(tmp_path, monkeypatch, tiny, notes_file):
    append = writer.ShardWriter._append

    def fail_at_first(shard, ids):
        if not shard.tokens:
            monkeypatch.undo()
            time.sleep(0.1)
            raise OSError(28, os.strerror(28))
        append(shard, ids)

    monkeypatch.setattr(writer.ShardWriter, "_append", fail_at_first)
    with pytest.raises(errors.FileError, match="shard-000000.bin: No space"):
        tokenize_corpus(tiny, notes_file, tmp_path, threads=2)
    assert list(contents(tmp_path)) == ["manifest.json"]


def test_sections_add_up_what_they_skip(tmp_path, tiny):
    paths = [write(tmp_path / name, (TWO_RECORDS * 1000 + b"{\n") * 30) for name in ("a.jsonl", "b.jsonl")]
    corpus, documents = Corpus(files=paths, skip_bad=True), [0, 0]
    for batch in map_batches(lambda batch: batch, corpus, tiny, 4, lambda batch: batch.text_size):
        start = 0
        for source, stop in batch.ends_of_sources:
            documents[source] += stop - start
            start = stop
    assert (documents, corpus.skipped) == ([60_000, 60_000], 60)
