"""Every document once, and nothing else."""

import gc
import gzip
import io
import os
import pickle
import random
import subprocess
import sys
import tarfile
import weakref
import zipfile
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pandas
import polars
import pytest

from pybpe import Tokenizer, errors
from pybpe._corpus.batch import BATCH_BYTES
from pybpe._corpus.documents import Corpus

from .files import PACKERS, TWO_RECORDS, read, write, zstd

pytestmark = pytest.mark.filterwarnings("ignore:left out")


def tar_of(data):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("a.txt")
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


@pytest.mark.posix("links")
def test_a_file_is_read_once(tmp_path):
    path = write(tmp_path / "d/v2/a.jsonl", TWO_RECORDS)
    (tmp_path / "d/latest").symlink_to("v2")
    (tmp_path / "d/blob").hardlink_to(path)
    with pytest.warns(UserWarning, match="left out .*blob.*read already"):
        assert read([tmp_path / "d", path, path.as_uri(), f"{tmp_path}/**/*.jsonl"]) == ["one", "two"]


@pytest.mark.posix("links")
@pytest.mark.parametrize("pattern", ["d", "d/**", "d/**/*.txt", "d/**/**/a.txt", "d/*/*"])
def test_loops_of_links_are_not_followed(tmp_path, pattern):
    write(tmp_path / "d/e/a.txt", b"inside")
    write(tmp_path / "b.txt", b"outside")
    for name, target in {"x": ".", "y": "..", "z": "../..", "self.txt": "self.txt"}.items():
        (tmp_path / "d/e" / name).symlink_to(target)
    assert read(f"{tmp_path}/{pattern}") == ["inside"]


@pytest.mark.posix("links")
def test_a_link_to_nothing_is_a_missing_file(tmp_path):
    write(tmp_path / "a.txt", b"a")
    (tmp_path / "b.txt").symlink_to("gone")
    for files in (tmp_path, f"{tmp_path}/*.txt"):
        with pytest.raises(errors.MissingFileError, match="b.txt"):
            read(files)


@pytest.mark.parametrize("top", ["{}/d", "{}/d/*", "memory://{}/d"])
@pytest.mark.parametrize(("name", "data"), [("part-0.jsonl", TWO_RECORDS), ("train.txt", b"one two")])
def test_a_datasets_own_files_are_not_documents(tmp_path, top, name, data):
    others = ["README.md", "LICENSE", "_SUCCESS", "dataset_info.json", "_temporary/0/a.txt", "a.md5", "d.py"]
    others += ["LICENSE-MIT", "README_zh.txt"]
    for each, contents in {name: data, **dict.fromkeys(others, b"no")}.items():
        write(tmp_path / "d" / each, contents)
        fsspec.filesystem("memory").pipe(f"{tmp_path}/d/{each}", contents)
    corpus = Corpus(files=top.format(tmp_path))
    assert b" ".join(corpus) == b"one two"
    assert list(corpus.left_out.values()) == ["metadata"] * len(others)
    assert read(tmp_path / "d/README.md") == ["no"]


@pytest.mark.parametrize("top", ["{}/d", "{}/d/**", "memory://{}/d"])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.jsonl", {}), ("a.json", {}), ("a.txt", {"field": "text"}), ("a", {"input_format": "jsonl"})],
)
def test_scripts_beside_records_are_not_documents(tmp_path, top, name, options):
    for each, contents in {name: TWO_RECORDS, "download.sh": b"wget", "tools/clean.py": b"pass"}.items():
        write(tmp_path / "d" / each, contents)
        fsspec.filesystem("memory").pipe(f"{tmp_path}/d/{each}", contents)
    with pytest.warns(UserWarning, match=r"left out .*download.sh, .*clean.py \(a script beside records\)"):
        assert read(top.format(tmp_path), **options) == ["one", "two"]


def test_a_script_beside_records_is_read_on_request(tmp_path):
    write(tmp_path / "a.jsonl", TWO_RECORDS)
    script = write(tmp_path / "download.sh", b"wget")
    for files, documents in [([tmp_path, script], b"one two wget"), ([script, tmp_path], b"wget one two")]:
        corpus = Corpus(files=files)
        assert (b" ".join(corpus), corpus.left_out) == (documents, {})
    assert read(f"{tmp_path}/*.sh") == ["wget"]
    assert read(tmp_path, input_format="text") == [TWO_RECORDS.decode(), "wget"]


@pytest.mark.parametrize(
    "names",
    [
        ["build.sh", "main.py", "requirements.txt"],
        ["a.jsonl", "build.sh", "main.c"],
        ["__init__.py", "a.jsonl", "main.py"],
        ["main.py", "settings.json"],
        ["a.jsonl", *(f"step{number}.py" for number in range(6))],
    ],
)
def test_scripts_among_source_code_are_documents(tmp_path, names):
    for name in names:
        write(tmp_path / name, b"{}")
    assert [source.base_name for source in Corpus(files=tmp_path).sources] == names


def test_a_readme_among_source_code_is_a_document(tmp_path):
    for name in ("README.md", "__init__.py"):
        write(tmp_path / name, name.encode())
    assert read(tmp_path) == ["README.md", "__init__.py"]


@pytest.mark.parametrize("name", ["c4.json-00000-of-01024", "train.jsonl.00", "a.jl", "a.jsonl.3.gz"])
def test_records_under_numbered_names(tmp_path, name):
    data = gzip.compress(TWO_RECORDS) if name.endswith(".gz") else TWO_RECORDS
    assert read(write(tmp_path / name, data)) == ["one", "two"]


@pytest.mark.parametrize(
    ("data", "format"),
    [
        (TWO_RECORDS, "jsonl"),
        (b'\n{"body": 1}\r\n{"body": 2}', "jsonl"),
        (b'[\n {\n  "text": "one"\n }\n]', "jsonl"),
        (b'"id","Text"\r\n1,one\r\n', "csv"),
        pytest.param(b'{"body": "' + b"a" * 3 * BATCH_BYTES + b'"}', "jsonl", id="huge"),
        (b"text\tlabel\none\t1\n", "tsv"),
    ],
)
def test_records_are_not_taken_for_prose(tmp_path, data, format):
    path = write(tmp_path / "a.txt", data)
    with pytest.raises(errors.DataError, match=f"pass --input-format {format}"):
        read(path, skip_bad=True)
    assert read(path, input_format="text") == [data.decode()]


def test_a_table_under_a_longer_name_is_not_prose(tmp_path):
    with pytest.raises(errors.DataError, match="pass --input-format csv"):
        read(write(tmp_path / "a.csv.part_aa", b"id,body\n1,one\n"))


@pytest.mark.parametrize("text", ['{"a": 1}\n', "Images, text, sound\nmore\n", "\ttext\n", "\x1b[1ma\0\n"])
def test_prose_is_not_taken_for_something_else(tmp_path, text):
    assert read(write(tmp_path / "a.txt", text.encode())) == [text]


NOT_TEXT = {
    "UTF-16": "first\nsecond\n".encode("utf-16"),
    "or UTF-16": "first\nsecond\n".encode("utf-16-le"),
    "data or UTF-16": "Первая строка\nвторая\n".encode("utf-16-be"),
    "binary data": random.Random(0).randbytes(5000),
    "a tar archive": tar_of(TWO_RECORDS),
    "a pickle": pickle.dumps(["some lines\nof text\n" * 100]),
    "gzip": gzip.compress(TWO_RECORDS),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
}


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
@pytest.mark.parametrize("kind", NOT_TEXT)
def test_what_is_not_text_is_refused_or_left_out_whole(tmp_path, name, kind):
    path = write(tmp_path / name, NOT_TEXT[kind])
    with pytest.raises(errors.DataError, match=f"{name}: this is .*{kind}"):
        read(path)
    with pytest.warns(UserWarning, match=f"left out .*{name} .*{kind}"):
        assert read(path, skip_bad=True) == []
    assert list(Corpus(files=path, input_format="bytes")) == [NOT_TEXT[kind]]


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl.gz", "a.jsonl.zst"])
def test_a_git_lfs_pointer_is_not_called_damaged(tmp_path, name):
    path = write(tmp_path / name, NOT_TEXT["Git LFS"])
    with pytest.raises(errors.DataError, match="git lfs pull"):
        read(path)
    with pytest.warns(UserWarning, match=f"left out .*{name} .*Git LFS"):
        assert read(path, skip_bad=True) == []


def test_a_pattern_that_ends_with_a_slash_matches_only_folders(tmp_path):
    write(tmp_path / "en/a.txt", b"inside")
    write(tmp_path / "notes.txt", b"beside")
    assert read(f"{tmp_path}/*/") == ["inside"]


@pytest.mark.parametrize("tail", [tar_of(b""), "a\nbcd\n".encode("utf-16-le")])
def test_binary_data_late_in_a_file_is_not_text(tmp_path, tail):
    path = write(tmp_path / "a.txt", b"line\n" * 10_000 + tail)
    with pytest.raises(errors.DataError, match="line 10001: this is binary data"):
        read(path)
    assert read(path, skip_bad=True) == ["line\n" * 10_000]


def test_nul_may_be_the_separator(tmp_path):
    assert read(write(tmp_path / "a.txt", b"a\0b\0c\0d\0"), separator="\0") == list("abcd")


@pytest.mark.parametrize("suffix", PACKERS)
def test_damage_in_a_later_stream_is_reported(tmp_path, suffix):
    good = PACKERS[suffix](TWO_RECORDS)
    for bad in (b"?" + good[1:], good[:-9], b"garbage"):
        with pytest.raises(errors.DataError, match="cut short or damaged"):
            read(write(tmp_path / f"a.jsonl{suffix}", good + bad + good), skip_bad=True)


@pytest.mark.parametrize("suffix", [".gz", ".xz"])
def test_streams_may_be_padded(tmp_path, suffix):
    padded = PACKERS[suffix](TWO_RECORDS) + bytes(300_000)
    assert read(write(tmp_path / f"a.jsonl{suffix}", padded * 2)) == ["one", "two"] * 2


def test_zstd_with_a_long_window(tmp_path):
    packed = bytearray(zstd.compress(TWO_RECORDS, options={zstd.CompressionParameter.content_size_flag: 0}))
    packed[5] = (31 - 10) << 3  # the window's size, which a compressor would have to allocate
    assert read(write(tmp_path / "a.jsonl.zst", packed)) == ["one", "two"]


def rewrite_unseen(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"one", b"uno"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "replaced": lambda path: write(path.with_name("new"), TWO_RECORDS).replace(path),
    "cut": lambda path: os.truncate(path, BATCH_BYTES + 5),
    "rewritten": rewrite_unseen,
    "removed": os.remove,
}


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open file be replaced")
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("which", range(3))
def test_an_input_that_changes_is_an_error(tmp_path, monkeypatch, change, which):
    monkeypatch.setattr("pybpe._corpus.reading.RECORD_BLOCK_BYTES", BATCH_BYTES)
    paths = [write(tmp_path / f"{number}.jsonl", TWO_RECORDS * 50_000) for number in range(3)]
    batches = Corpus(files=paths).batches()
    while next(batches).ends_of_sources[-1][0] == 0:
        pass
    CHANGES[change](paths[which])
    with pytest.raises(errors.DataError, match=f"{which}.jsonl: the file changed"):
        list(batches)


def test_columns_of_data_frames(tmp_path):
    words = ["one", "two", "one"]
    tok = Tokenizer.train(words, vocab_size=257)
    for kind in (polars.Categorical, polars.Enum(["one", "two"])):
        column = polars.Series("text", words, kind)
        assert tok.encode_batch(column).tolist() == tok.encode_batch(words).tolist()
        assert list(Corpus(column)) == words
        column.to_frame().write_parquet(tmp_path / "a.parquet")
        assert read(tmp_path / "a.parquet") == words
    broken = ["a\ud83d", "b"]
    column = pandas.Series(broken, dtype=object)
    assert tok.encode_batch(column).tolist() == tok.encode_batch(broken).tolist()
    assert list(Corpus(column)) == broken


def test_a_text_file_is_read_with_few_imports(tmp_path):
    code = (
        "import sys; old = set(sys.modules); from pybpe import Tokenizer; "
        "Tokenizer.train(files=sys.argv[1:], vocab_size=257); print(*set(sys.modules) - old)"
    )
    imported = subprocess.check_output(
        [sys.executable, "-c", code, write(tmp_path / "a.txt", b"ab")], text=True
    )
    assert "pybpe._corpus.text" in imported
    assert not {"typing", "pathlib", "copy", "pybpe._corpus.jsonl", "pybpe._corpus.archives"} & set(
        imported.split()
    )


@pytest.mark.parametrize("url", ["zip://d/a.jsonl::{}", "zip://*::{}", "zip://::{}", "zip://d::file://{}"])
def test_members_of_a_zip_archive(tmp_path, url):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("d/a.jsonl", TWO_RECORDS)
        archive.writestr("README.md", "no")
    assert read(url.format(tmp_path / "a.zip")) == ["one", "two"]


def archive_with(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(path, "w") as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return f"{path.suffix[1:]}://*::{path}"


def watch_openings(monkeypatch, kind):
    """A list that gets a weak reference to each new file system of this kind."""
    system, opened = fsspec.get_filesystem_class(kind), []
    start = system.__init__

    def counted(self, *arguments, **options):
        opened.append(weakref.ref(self))
        start(self, *arguments, **options)

    monkeypatch.setattr(system, "__init__", counted)
    return opened


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_is_not_opened_for_each_member(tmp_path, monkeypatch, kind):
    members = {f"{number:03}.txt": b"%d" % number for number in range(100)}
    url = archive_with(tmp_path / f"a.{kind}", members)
    opened = watch_openings(monkeypatch, kind)
    corpus = Corpus(files=url)
    sent = corpus.only(pickle.loads(pickle.dumps(corpus.sources)))  # as to a cluster
    del corpus
    assert list(sent) == list(members.values())
    assert len(opened) == 2  # to list, and to read
    del sent
    gc.collect()
    assert [reference() for reference in opened] == [None, None]


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_members_of_an_archive_are_read_side_by_side(tmp_path, kind):
    members = {f"{number:02}.txt": b"%d " % number * 50_000 for number in range(40)}
    corpus = Corpus(files=archive_with(tmp_path / f"a.{kind}", members))
    with ThreadPoolExecutor(4) as pool:
        documents = pool.map(lambda source: b"".join(corpus.only([source])), corpus.sources)
        assert list(documents) == list(members.values())


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_few_of_many_archives_stay_open(tmp_path, monkeypatch, kind):
    urls = [archive_with(tmp_path / f"{number}.{kind}", {"a.txt": b"%d" % number}) for number in range(60)]
    opened = watch_openings(monkeypatch, kind)
    corpus = Corpus(files=urls)
    assert list(corpus) == [b"%d" % number for number in range(60)]
    gc.collect()
    assert 0 < sum(reference() is not None for reference in opened) <= 16


def test_an_open_archive_that_is_replaced_is_read_anew(tmp_path):
    url = archive_with(tmp_path / "a.zip", {"a.txt": b"old"})
    corpus = Corpus(files=url)
    assert list(corpus) == [b"old"]
    archive_with(tmp_path / "a.zip", {"a.txt": b"the new text"})
    assert read(url) == ["the new text"]
    with pytest.raises(errors.DataError, match="changed during the job"):
        list(corpus)
