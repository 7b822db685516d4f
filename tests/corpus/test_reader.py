import functools
import gzip
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer, errors
from pybpe._corpus import jsonl, reading, scanning, text
from pybpe._corpus.batch import BATCH_BYTES
from pybpe._corpus.documents import Corpus
from pybpe._corpus.plan import plan_sections
from pybpe._support.files import BOM

from .files import PACKERS, TWO_RECORDS, read, write


def rows(tokenizer, corpora):
    """Each document's ids, from its parts."""
    found = []
    for corpus in corpora:
        for batch in corpus.batches_for(tokenizer):
            parts = batch.encode(tokenizer).tolist()
            if batch.cut_before:
                found[-1] += parts.pop(0)
            found += parts
    return found


def test_texts_may_be_one_or_many_or_come_in_lists():
    assert list(Corpus("a/path.txt")) == ["a/path.txt"]
    assert list(Corpus(iter(["a", b"b", ["c", "d"]]))) == ["a", b"b", "c", "d"]
    with pytest.raises(errors.ArgumentTypeError, match="item 1 of texts is dict"):
        list(Corpus(["a", {"text": "b"}]))


@pytest.mark.posix("links")
def test_a_folder_is_read_in_order_without_hidden_files(tmp_path):
    for name in ("b.txt", "a/z.txt", "a/y.md", ".git/config", ".hidden", "ü ber.txt"):
        write(tmp_path / name, name.encode())
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert read(tmp_path) == ["a/y.md", "a/z.txt", "b.txt", "ü ber.txt"]
    assert read(f"{tmp_path}/*.txt") == ["b.txt", "ü ber.txt"]


@pytest.mark.parametrize("name", ["missing.txt", "*.none", "."])
def test_no_files_is_an_error(tmp_path, name):
    with pytest.raises(errors.MissingFileError, match=tmp_path.name):
        Corpus(files=f"{tmp_path}/{name}")


@pytest.mark.parametrize(
    "data",
    [
        BOM + TWO_RECORDS,
        TWO_RECORDS.replace(b"\n", b"\r\n"),
        TWO_RECORDS.replace(b"\n", b"\n \n") + b"\n\n",
        TWO_RECORDS.rstrip(),
        TWO_RECORDS.replace(b"{", b'{"text": "replaced", '),
        TWO_RECORDS.replace(b"{", b'{"hash": 123456789012345678901234567890, '),
        TWO_RECORDS.replace(b"\n{", b"\n" + BOM + b"{"),
        TWO_RECORDS.replace(b"}", b', "score": NaN}'),
    ],
)
@pytest.mark.parametrize("padding", [0, 16_384])
def test_json_lines_as_people_save_them(tmp_path, data, padding):
    data = data.replace(b":", b":" + b" " * padding)
    assert read(write(tmp_path / "Données.JSONL", data)) == ["one", "two"]


def test_a_lone_surrogate_in_json_gives_the_ids_that_it_gives_in_python(tmp_path, tok):
    corpus = Corpus(files=write(tmp_path / "a.jsonl", rb'{"text": "a\ud83d"}'))
    assert rows(tok, [corpus]) == [tok.encode("a\ud83d").tolist()]


def test_text_stays_byte_for_byte_less_its_bom(tmp_path):
    path = write(tmp_path / "a.txt", BOM + b"a\r\n\r\nb\0\n\n")
    assert read(path) == ["a\r\n\r\nb\0\n\n"]
    assert list(Corpus(files=path, input_format="bytes")) == [path.read_bytes()]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_separator_matches_either_line_end(tmp_path, line_end):
    path = write(tmp_path / "a.txt", b"one\n\ntwo\n\n\n\n".replace(b"\n", line_end))
    assert read(path, separator="\n\n") == read(path, separator="\n") == ["one", "two"]


@pytest.mark.parametrize("suffix", PACKERS)
def test_archives_are_read_and_cut_ones_refused(tmp_path, suffix):
    packed = PACKERS[suffix](TWO_RECORDS)
    path = write(tmp_path / f"a.jsonl{suffix.upper()}", packed + packed)
    assert read(path) == ["one", "two"] * 2
    for damaged in (packed[:-3], packed[: len(packed) // 2], packed[:1], b"", TWO_RECORDS):
        with pytest.raises(errors.DataError, match="a.jsonl.*cut short"):
            read(write(path, damaged), skip_bad=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "broken JSON"),
        (b'{"text": "a"} {"text": "b"}', "broken JSON"),
        (b'{"body": "a"}', r"no field 'text'; the record has \['body'\]"),
        (b'{"text": null}', "the field 'text' is null"),
        (b'["a"]', "the line is not a JSON object"),
        (b'{"text": "caf\xe9"}', r"the text is not UTF-8 \(byte 0xE9\)"),
        (b'{"a": ' + b"[" * 100_000, "(the JSON is nested too deeply|broken JSON)"),
    ],
    ids=lambda value: value[:20] if isinstance(value, bytes) else "",
)
@pytest.mark.parametrize("padding", [0, 8192])
def test_a_bad_line_is_named_or_counted(tmp_path, line, cause, padding):
    good = TWO_RECORDS.replace(b":", b":" + b" " * padding)
    path = write(tmp_path / "a.jsonl", good + line + b"\n" + good)
    with pytest.raises(errors.DataError, match=f"a.jsonl, line 3: {cause}"):
        read(path)
    corpus = Corpus(files=path, skip_bad=True)
    assert (list(corpus), corpus.skipped) == ([b"one", b"two"] * 2, 1)


@pytest.mark.parametrize(("name", "line"), [("a.txt", "née\n"), ("a.jsonl", '{"text": "née"}\n')])
def test_line_numbers_hold_far_into_a_file_and_in_its_sections(tmp_path, tok, name, line):
    count = 3 * BATCH_BYTES // len(line)
    corpus = Corpus(files=write(tmp_path / name, line.encode() * count + line.encode("latin-1")))
    for part in (corpus, plan_sections(corpus, tok._compiled.find_seam)[-1]):
        with pytest.raises(errors.DataError, match=f"{name}, line {count + 1}: the text is not UTF-8"):
            list(part)


def test_skipping_drops_the_bad_lines_of_a_text(tmp_path):
    corpus = Corpus(files=write(tmp_path / "a.txt", b"one\ncaf\xe9\ntwo\n\xe6\x97"), skip_bad=True)
    assert (list(corpus), corpus.skipped) == ([b"one\ntwo\n"], 2)


@given(st.lists(st.text().map(str.encode) | st.binary(max_size=2) | st.just(b"ascii\n" * 50)).map(b"".join))
def test_utf8_is_checked_as_python_checks_it(data):
    try:
        valid = len(data.decode().encode())
    except UnicodeDecodeError as error:
        valid = error.start
    assert scanning.count_utf8_bytes(data) == valid
    assert scanning.count_line_ends(data) == data.count(b"\n")


def test_every_start_of_a_character_is_checked_as_python_checks_it():
    escaped = set(map(chr, range(0xDC80, 0xDD00)))
    for start in range(0x8000, 0x10000):
        data = start.to_bytes(2, "big") + b"\x80\x80"
        assert (scanning.count_utf8_bytes(data) > 0) == (
            data.decode(errors="surrogateescape")[0] not in escaped
        )


def test_parquet(tmp_path, texts):
    path = tmp_path / "a.parquet"
    for kind in (pyarrow.string(), pyarrow.large_string(), pyarrow.dictionary(pyarrow.int32(), "string")):
        table = pyarrow.table({"id": range(50), "body": pyarrow.array(texts[:50], kind)})
        pyarrow.parquet.write_table(table, path, row_group_size=16)
        assert read(path, field="body") == texts[:50]
    with pytest.raises(errors.DataError, match=r"no column 'text'; the file has \['id', 'body'\]"):
        read(path)
    with pytest.raises(errors.DataError, match="holds int64"):
        read(path, field="id")
    with pytest.raises(errors.DataError, match="a.parquet: not a whole Parquet file"):
        read(write(path, path.read_bytes()[:-9]))
    pyarrow.parquet.write_table(pyarrow.table({"text": [b"a", None, b"\xff", b"b"]}), path)
    with pytest.raises(errors.DataError, match="a.parquet, row 2: the text is null"):
        read(path)
    assert read(path, skip_bad=True) == ["a", "b"]


def test_a_field_makes_an_unknown_suffix_json_lines(tmp_path):
    assert read(write(tmp_path / "dump", b'{"body": "one"}'), field="body") == ["one"]


def test_urls(tmp_path):
    files = fsspec.filesystem("memory")
    files.pipe({"/reader/b.jsonl.gz": gzip.compress(TWO_RECORDS), "/reader/a.txt": b"a", "/reader/.x": b"x"})
    assert read("memory://reader") == ["a", "one", "two"]
    assert read("memory://reader/*.gz") == ["one", "two"]
    assert read(write(tmp_path / "a.jsonl", TWO_RECORDS).as_uri()) == ["one", "two"]
    with pytest.raises(errors.MissingFileError):
        read("memory://reader/none")
    with pytest.raises(errors.ArgumentError, match="nonsense://"):
        read("nonsense://a")


def test_a_web_server_that_has_no_ranges(tok, texts, jsonl_file):
    pytest.importorskip("aiohttp")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=jsonl_file.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            corpus = Corpus(files=f"http://127.0.0.1:{server.server_port}/{jsonl_file.name}?download=1")
            assert [
                text.decode() for part in plan_sections(corpus, tok._compiled.find_seam) for text in part
            ] == texts
        finally:
            server.shutdown()


def test_progress_adds_up_to_the_stored_size(tmp_path, tok, texts, jsonl_file):
    write(tmp_path / "a.jsonl.gz", gzip.compress(jsonl_file.read_bytes(), 1))
    write(tmp_path / "b.txt", BOM + "".join(texts).encode())
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tmp_path / "c.parquet", row_group_size=50)
    corpus = Corpus(files=tmp_path)
    stored = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert corpus.size == sum(batch.size for batch in corpus.batches(tok._compiled.find_seam)) == stored


@pytest.mark.parametrize(
    "name", ["gpt2.json", "o200k_base.tiktoken", "bert-uncased.json", "mistral-v1.model"]
)
@pytest.mark.parametrize("separator", [None, "\n\n\n", "<|doc|>"])
def test_streaming_and_dividing_a_text_keep_its_ids(tmp_path, texts, name, separator):
    tokenizer = Tokenizer.from_file(vocabulary(name))
    whole = "<|doc|>".join(texts).replace("\r", "")
    corpus = Corpus(files=write(tmp_path / "a.txt", whole.encode()), separator=separator)
    expected = tokenizer.encode_batch(
        [*filter(None, whole.split(separator))] if separator else [whole]
    ).tolist()
    sections = plan_sections(corpus, tokenizer._compiled.find_seam)
    assert len(sections) > 2
    assert rows(tokenizer, [corpus]) == expected
    assert rows(tokenizer, sections) == expected


@given(st.text("ab \n-é日", max_size=200), st.sampled_from(["\n", "--", "a-a", " \n "]), st.integers(1, 30))
def test_blocks_may_end_anywhere(tmp_path_factory, tok, whole, separator, block_size):
    path = write(tmp_path_factory.getbasetemp() / "blocks.txt", whole.encode())
    with pytest.MonkeyPatch.context() as patch:
        for module, name, value in [
            (reading, "BATCH_BYTES", block_size),
            (text, "SMALL_TEXT", 8),
            (text, "MIN_FIRST_PART", 2),
            (text, "SEAM_WINDOW", 4),
        ]:
            patch.setattr(module, name, value)
        found = rows(tok, [Corpus(files=path, separator=separator)])
    assert found == tok.encode_batch([*filter(None, whole.split(separator))]).tolist()


@pytest.mark.parametrize("ascii_only", [True, False])
def test_a_long_record_comes_in_parts(tmp_path, monkeypatch, tok, ascii_only):
    monkeypatch.setattr(reading, "RECORD_BLOCK_BYTES", BATCH_BYTES)
    long = '😀 "é" \\ 日本\n' * (jsonl.LONG_LINE // 12)
    lines = [json.dumps({"text": text}, ensure_ascii=ascii_only) for text in ("one", long, "two")]
    corpus = Corpus(files=write(tmp_path / "a.jsonl", "\n".join(lines).encode()))
    assert (
        max(len(part) for batch in corpus.batches(tok._compiled.find_seam) for part in batch.texts)
        < 2 * BATCH_BYTES
    )
    assert rows(tok, [corpus]) == tok.encode_batch(["one", long, "two"]).tolist()


def test_a_long_record_with_a_late_fault_is_skipped_whole(tmp_path, tok):
    line = b'{"text": "' + b"word " * jsonl.LONG_LINE + b'\xff"}\n'
    corpus = Corpus(files=write(tmp_path / "a.jsonl", line + TWO_RECORDS), skip_bad=True)
    assert rows(tok, [corpus]) == tok.encode_batch(["one", "two"]).tolist()


@pytest.mark.parametrize(("name", "module"), [("a.txt", text), ("a.jsonl", jsonl)])
def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch, tok, name, module):
    monkeypatch.setattr(module, "MAX_RECORD_BYTES", 3 * BATCH_BYTES)
    with pytest.raises(errors.LimitError, match=f"{name}.*{3 * BATCH_BYTES:,} bytes"):
        rows(tok, [Corpus(files=write(tmp_path / name, b"a" * 5 * BATCH_BYTES))])
