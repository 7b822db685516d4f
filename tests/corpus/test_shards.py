import gzip
import json
import os
import pickle
import shutil
import struct

import numpy
import pyarrow
import pyarrow.parquet
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor

from asv_bench.benchmarks.data import vocabulary
from pybpe import Shards, Tokenizer, errors, tokenize_corpus
from pybpe._corpus.documents import Corpus

from .files import contents, copies

pytestmark = pytest.mark.filterwarnings("ignore:.*llm.c aborts")

EOS = 50256
FORMATS = ["raw", "llmc", "megatron"]
SHARD_TOKENS = 100_000


@pytest.fixture(scope="module")
def rows(tok, texts):
    return tok.encode_batch(texts).tolist()


@pytest.fixture(scope="module")
def cl100k():
    return Tokenizer.from_file(vocabulary("cl100k_base.tiktoken"))


@pytest.fixture
def small_file(tmp_path):
    path = tmp_path / "small.jsonl"
    path.write_text('{"text": "Hello world"}\n{"text": "<|endoftext|>"}\n' * 10)
    return path


def test_raw_shards_are_full_and_as_nanogpt_reads_them(tmp_path, tok, jsonl_file, rows):
    manifest = tokenize_corpus(tok, jsonl_file, tmp_path, shard_tokens=SHARD_TOKENS)
    shards = [numpy.memmap(path, numpy.uint16, "r") for path in sorted(tmp_path.glob("*.bin"))]
    ids = numpy.concatenate(shards).tolist()
    assert ids == [id for row in rows for id in (*row, EOS)]
    assert {len(shard) for shard in shards[:-1]} == {SHARD_TOKENS}
    assert ids.count(EOS) == len(rows) == manifest.documents
    assert manifest.tokens == len(ids)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_running_score_goes_on_through_a_large_file(tmp_path, texts, threads):
    text, model = " 000 ----- zzz ".join(texts), vocabulary("t5.model")  # runs tie
    (tmp_path / "large.txt").write_bytes(text.encode())
    tokenizer, out = Tokenizer.from_file(model), tmp_path / "shards"
    tokenize_corpus(tokenizer, [tmp_path / "large.txt"], out, threads=threads)
    ids = numpy.fromfile(out / "shard-000000.bin", numpy.uint16).tolist()
    assert ids == [*SentencePieceProcessor(str(model)).encode(text), tokenizer.eos_id]
    batches = Corpus(files=tmp_path / "large.txt").batches_for(tokenizer)
    again = [(batch.count(tokenizer), batch.encode(tokenizer, add_special_tokens=False)) for batch in batches]
    assert [id for _, rows in again for id in rows.ids] == ids[:-1]


@pytest.mark.parametrize(
    ("name", "start", "dtype"), [("tok", [20240520, 1], "<u2"), ("cl100k", [20240801, 7], "<u4")]
)
def test_llmc_shards(tmp_path, request, jsonl_file, texts, name, start, dtype):
    tokenizer = request.getfixturevalue(name)
    tokenize_corpus(tokenizer, jsonl_file, tmp_path, format="llmc", shard_tokens=SHARD_TOKENS)
    ids = []
    for path in sorted(tmp_path.glob("*.bin")):
        shard = numpy.fromfile(path, dtype, offset=1024).tolist()
        assert list(struct.unpack_from("<256i", path.read_bytes())) == [*start, len(shard), *[0] * 253]
        ids += shard
    assert ids == [id for row in tokenizer.encode_batch(texts) for id in (tokenizer.eos_id, *row)]


@pytest.mark.parametrize(("name", "width"), [("tok", 2), ("cl100k", 4)])
def test_megatron_shards_equal_datatroves(tmp_path, monkeypatch, request, jsonl_file, texts, name, width):
    from datatrove.pipeline.tokens.megatron_tokenizer import MegatronTokenizedFile

    monkeypatch.setattr("pybpe._shards.layouts.INDEX_CHUNK", 7)
    tokenizer = request.getfixturevalue(name)
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    manifest = tokenize_corpus(tokenizer, jsonl_file, ours, format="megatron", shard_tokens=SHARD_TOKENS)
    rows = iter(tokenizer.encode_batch(texts))
    for shard in manifest.shards:
        writer = MegatronTokenizedFile(str(theirs), f"shard-{shard.number:06d}", token_size=width)
        for _ in range(shard.documents):
            writer.write([*next(rows), tokenizer.eos_id])
        writer.close()
    assert next(rows, None) is None
    (ours / "manifest.json").unlink()
    assert contents(ours) == contents(theirs)


@pytest.mark.parametrize("format", FORMATS)
def test_threads_and_containers_do_not_change_the_bytes(tmp_path, tok, texts, jsonl_file, format):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(jsonl_file.read_bytes(), 1))
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tmp_path / "a.parquet", row_group_size=20)
    runs = [(jsonl_file, 1), (jsonl_file, 5), (tmp_path / "a.jsonl.gz", 2), (tmp_path / "a.parquet", 2)]
    results = []
    for run, (path, threads) in enumerate(runs):
        out = tmp_path / str(run)
        manifest = tokenize_corpus(tok, path, out, format=format, shard_tokens=SHARD_TOKENS, threads=threads)
        results.append(contents(out))
        for shard in manifest.shards:
            assert shard.checksums == {
                name: xxhash.xxh3_128_hexdigest(results[-1][name]) for name in shard.checksums
            }
    assert results[0] == results[1]
    assert all({**result, "manifest.json": 0} == {**results[0], "manifest.json": 0} for result in results)


@settings(max_examples=40)
@given(
    st.lists(st.text("ab \n", max_size=20), min_size=1, max_size=8),
    st.integers(1, 12),
    st.sampled_from(FORMATS),
)
def test_documents_come_back_even_if_they_hold_the_eos(tmp_path_factory, tok, texts, shard_tokens, format):
    folder = tmp_path_factory.mktemp("documents")
    (folder / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    tokenize_corpus(tok, folder, folder / "out", format=format, shard_tokens=shard_tokens, eos="\n")
    assert [tok.decode(ids) for ids in Shards(folder / "out").documents()] == texts


@pytest.mark.parametrize("out", ["{}", "memory://shards{}", "file://{}"])
def test_the_reader(tmp_path, tok, jsonl_file, rows, out):
    out = out.format(tmp_path)
    tokenize_corpus(tok, jsonl_file, out, format="llmc", shard_tokens=SHARD_TOKENS)
    shards = pickle.loads(pickle.dumps(Shards(out)))
    shards.verify()
    assert [ids.tolist() for ids in shards.documents()] == rows
    assert shards.document(-1).tolist() == rows[-1]
    assert shards[0].dtype == numpy.uint16
    assert shards.tokens(SHARD_TOKENS - 2, SHARD_TOKENS + 1).tolist() == [*shards[0][-2:], shards[1][0]]
    assert sum(map(len, shards)) == shards.manifest.tokens
    with pytest.raises(IndexError):
        shards.document(len(rows))


def test_ids_never_overflow(tmp_path, cl100k, small_file):
    for options in ({}, {"dtype": "uint16"}, {"dtype": "uint16", "format": "llmc"}):
        with pytest.raises(errors.ArgumentError, match="--dtype uint32"):
            tokenize_corpus(cl100k, small_file, tmp_path / "out", **options)
    tokenize_corpus(cl100k, small_file, tmp_path / "out", dtype="uint32")
    assert numpy.fromfile(tmp_path / "out/shard-000000.bin", "<u4")[:3].tolist() == [9906, 1917, 100257]


def test_an_end_of_text_token_is_needed(tmp_path, small_file):
    bert = Tokenizer.from_file(vocabulary("bert-vocab.txt"), lowercase=True)
    spec = bert.spec()
    spec.token_flags = {bert.unk_id: spec.token_flags[bert.unk_id]}
    with pytest.raises(errors.ArgumentError, match="no end-of-text token"):
        tokenize_corpus(Tokenizer(spec), small_file, tmp_path / "out")
    with pytest.raises(errors.ArgumentError, match="'<eos>' is not in the vocabulary"):
        tokenize_corpus(bert, small_file, tmp_path / "out", eos="<eos>")
    assert not (tmp_path / "out").exists()


def test_bad_records_stop_the_job_or_are_counted(tmp_path, tok, small_file):
    small_file.write_text(small_file.read_text() + "{broken\n")
    with pytest.raises(errors.DataError, match="small.jsonl, line 21"):
        tokenize_corpus(tok, small_file, tmp_path / "out")
    with pytest.raises(errors.DataError, match="did not finish"):
        Shards(tmp_path / "out")
    tokenize_corpus(tok, small_file, tmp_path / "out", skip_bad=True)
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert (manifest["documents"], manifest["skipped"], manifest["complete"]) == (20, 1, True)


def test_an_empty_corpus_is_an_error(tmp_path, tok, small_file):
    small_file.write_text("\n")
    with pytest.raises(errors.DataError, match="no documents"):
        tokenize_corpus(tok, small_file, tmp_path / "out")
    assert contents(tmp_path / "out") == {}


def test_a_changed_job_is_refused_unless_it_may_overwrite(tmp_path, tok, cl100k, small_file):
    out = tmp_path / "out"
    tokenize_corpus(tok, small_file, out, shard_tokens=10, dtype="uint32")
    before = contents(out)

    def refused(cause, tokenizer=tok, files=small_file, shard_tokens=10):
        with pytest.raises(errors.ArgumentError, match=cause):
            tokenize_corpus(tokenizer, files, out, shard_tokens=shard_tokens, dtype="uint32")
        assert contents(out) == before

    refused("the tokenizer changed", tokenizer=cl100k)
    refused("shard_tokens changed from 10 to 11", shard_tokens=11)
    refused("the list of inputs changed", files=copies(small_file, tmp_path, 2))
    small_file.write_text(small_file.read_text().replace("Hello", "Jello"))
    os.utime(small_file, (1, 1))
    refused("small.jsonl changed")
    (out / "notes.txt").write_text("mine")
    tokenize_corpus(tok, small_file, out, overwrite=True)
    assert list(contents(out)) == ["manifest.json", "notes.txt", "shard-000000.bin", "shard-000000.docs"]


@pytest.mark.parametrize("name", ["manifest.json", "shard-000000.bin", "train.bin"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_others_files_are_never_touched(tmp_path, tok, small_file, name, overwrite):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("{}")
    with pytest.raises(errors.Error, match=name):
        tokenize_corpus(tok, small_file, tmp_path / "out", overwrite=overwrite)
    assert contents(tmp_path / "out") == {name: b"{}"}


def test_a_stranger_with_a_later_shards_name_is_kept(tmp_path, tok, small_file):
    out = tmp_path / "out"
    tokenize_corpus(tok, small_file, out, shard_tokens=10)
    manifest = json.loads((out / "manifest.json").read_text())
    (out / "manifest.json").write_text(json.dumps({**manifest, "complete": False, "shards": []}))
    (out / "shard-000003.bin").write_text("mine")
    with pytest.raises(errors.FileError, match="shard-000003.bin: this file is not from this job"):
        tokenize_corpus(tok, small_file, out, shard_tokens=10)
    assert (out / "shard-000003.bin").read_text() == "mine"


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_and_missing_shards_are_mended(tmp_path, tok, jsonl_file, format):
    options = {"format": format, "shard_tokens": SHARD_TOKENS}
    tokenize_corpus(tok, jsonl_file, tmp_path, **options)
    whole = contents(tmp_path)
    first, *_, middle, _, last = sorted(tmp_path.glob("*.bin"))
    first_written = first.stat().st_mtime_ns
    middle.write_bytes(whole[middle.name][::-1])
    last.unlink()
    with pytest.raises(errors.DataError, match=middle.name):
        Shards(tmp_path).verify()
    tokenize_corpus(tok, jsonl_file, tmp_path, **options)
    assert contents(tmp_path) == whole
    assert first.stat().st_mtime_ns == first_written


def test_the_output_may_lie_inside_the_corpus(tmp_path, tok, small_file):
    first = tokenize_corpus(tok, tmp_path, tmp_path / "out")
    assert tokenize_corpus(tok, tmp_path, tmp_path / "out") == first


def test_a_manifest_cannot_name_files_elsewhere(tmp_path, tok, small_file):
    tokenize_corpus(tok, small_file, tmp_path / "out")
    manifest = tmp_path / "out/manifest.json"
    manifest.write_text(manifest.read_text().replace("shard-000000.bin", "../small.jsonl"))
    with pytest.raises(errors.DataError, match="not the files of shard 0"):
        tokenize_corpus(tok, small_file, tmp_path / "out", overwrite=True)
    assert small_file.exists()


def test_shards_can_be_moved(tmp_path, tok, small_file):
    tokenize_corpus(tok, small_file, tmp_path / "out")
    shutil.move(tmp_path / "out", tmp_path / "moved")
    assert tok.decode(Shards(tmp_path / "moved").document(1)) == "<|endoftext|>"
