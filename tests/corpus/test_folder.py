"""What a job does to its output folder."""

import json
import os
import threading

import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Shards, Tokenizer, errors, tokenize_corpus
from pybpe._corpus.documents import Corpus
from pybpe._shards import locking

from .files import TWO_RECORDS, contents, documents_in, write

# The manifest of release 0.1.0 for the documents "one" and "two".
RELEASED_MANIFEST = {
    "kind": "pybpe-shards",
    "version": 1,
    "complete": True,
    "tokens": 8,
    "documents": 2,
    "skipped": 0,
    "tokenizer": "1120ac5acde6b6fede2640e6d8fae10f2648b6edb13a7064fb154266b383efba",
    "vocab_size": 257,
    "options": {
        "format": "raw",
        "dtype": "uint16",
        "shard_tokens": 100000000,
        "eos_id": 256,
        "add_special_tokens": False,
        "field": "text",
        "separator": None,
        "skip_bad": False,
    },
    "inputs": [{"path": "/data/a.jsonl", "size": 32, "version": "1799070421091446491", "format": "jsonl"}],
    "plan": "2abbd3f23f04967a7b96b539576bbfa9",
    "sections": [{"tokens": 8, "documents": 2, "skipped": 0}],
    "shards": [
        {
            "number": 0,
            "start": 0,
            "tokens": 8,
            "documents": 2,
            "checksums": {
                "shard-000000.bin": "7553d18b1882f1f8ff96a90213caf3a6",
                "shard-000000.docs": "979d6a2cf3cb4da0f944d4c9e550b07d",
            },
        }
    ],
}


@pytest.fixture
def before_finishing(monkeypatch):
    """Runs something in the middle of the next job, once it has read its corpus."""

    def arrange(action):
        finish = Corpus.finish

        def act_once(corpus):
            monkeypatch.setattr(Corpus, "finish", finish)
            action()
            finish(corpus)

        monkeypatch.setattr(Corpus, "finish", act_once)

    return arrange


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("out", ["{}/out", "memory://{}"])
def test_one_job_at_a_time_has_a_folder(tmp_path, tiny, notes_file, before_finishing, out, overwrite):
    out, refusals = out.format(tmp_path), []

    def second_job():
        with pytest.raises(errors.FileError, match="another job is writing") as raised:
            tokenize_corpus(tiny, notes_file, out, overwrite=overwrite)
        refusals.append(raised)

    thread = threading.Thread(target=second_job)
    before_finishing(lambda: (thread.start(), thread.join()))
    tokenize_corpus(tiny, notes_file, out)
    assert len(refusals) == 1
    Shards(out).verify()


@pytest.mark.parametrize(
    ("data", "options"),
    [(TWO_RECORDS, {"field": "txt"}), (b"{broken", {"skip_bad": True}), (TWO_RECORDS * 50_000 + b"{", {})],
    ids=["wrong field", "no good record", "late fault"],
)
def test_a_failed_overwrite_keeps_the_old_shards(tmp_path, tiny, notes_file, data, options):
    tokenize_corpus(tiny, notes_file, tmp_path / "out", validation=0.1)
    before = contents(tmp_path / "out")
    with pytest.raises(errors.DataError):
        tokenize_corpus(tiny, write(tmp_path / "a.jsonl", data), tmp_path / "out", overwrite=True, **options)
    assert contents(tmp_path / "out") == before


def test_an_overwrite_removes_the_held_out_shards_too(tmp_path, tiny, notes_file):
    tokenize_corpus(tiny, notes_file, tmp_path, validation=0.1)
    tokenize_corpus(tiny, notes_file, tmp_path, overwrite=True)
    assert list(contents(tmp_path)) == ["manifest.json", "shard-000000.bin", "shard-000000.docs"]


def test_a_shard_that_goes_missing_keeps_the_job_from_being_complete(
    tmp_path, tiny, notes_file, before_finishing
):
    before_finishing((tmp_path / "shard-000000.bin").unlink)
    with pytest.raises(errors.FileError, match="shard-000000.bin: this shard was written, but is gone"):
        tokenize_corpus(tiny, notes_file, tmp_path)
    with pytest.raises(errors.DataError, match="did not finish"):
        Shards(tmp_path)


def test_an_input_that_changes_after_it_was_read_is_an_error(tmp_path, tiny, before_finishing):
    path = write(tmp_path / "a.jsonl", TWO_RECORDS)
    before_finishing(lambda: write(path, TWO_RECORDS * 2))
    with pytest.raises(errors.DataError, match="a.jsonl: the file changed"):
        tokenize_corpus(tiny, path, tmp_path / "out")


def test_shards_are_on_disk_before_the_manifest_says_complete(tmp_path, monkeypatch, tiny, notes_file):
    synced, replace, checked = set(), os.replace, []

    def checking_replace(draft, target):
        assert os.stat(draft).st_ino in synced
        synced.discard(tmp_path.stat().st_ino if target.endswith(".bin") else None)
        with open(draft, "rb") as file:
            if target.endswith(".json") and json.load(file)["complete"]:
                checked.append(os.name == "nt" or tmp_path.stat().st_ino in synced)
        synced.remove(os.stat(draft).st_ino)
        replace(draft, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", checking_replace)
    tokenize_corpus(tiny, notes_file, tmp_path, shard_tokens=300_000, threads=1)
    assert checked == [True]


def test_the_manifest_names_what_was_left_out(tmp_path, tiny):
    for name, data in {
        "a.jsonl": TWO_RECORDS,
        "README.md": b"A card",
        "logo.png": b"\x89PNG" + bytes(9),
    }.items():
        write(tmp_path / name, data)
    with pytest.warns(UserWarning) as warned:
        manifest = tokenize_corpus(tiny, tmp_path, tmp_path / "out", skip_bad=True)
    left_out = {os.path.basename(name): reason for name, reason in manifest.left_out.items()}
    assert left_out == {"README.md": "metadata", "logo.png": "binary data or UTF-16"}
    assert len(warned) == 2 and manifest.documents == 2


@pytest.mark.parametrize(("format", "ids"), [("raw", [0, 42891, 2]), ("llmc", [2, 0, 42891])])
@pytest.mark.filterwarnings("ignore:.*llm.c aborts")
def test_a_document_gets_one_end_token(tmp_path, format, ids):
    roberta = Tokenizer.from_file(vocabulary("roberta.json"))
    path = write(tmp_path / "a.jsonl", b'{"text": "hello"}\n' * 2)
    tokenize_corpus(roberta, path, tmp_path / "out", format=format, add_special_tokens=True)
    assert Shards(tmp_path / "out")[0].tolist() == ids * 2
    tokenize_corpus(roberta, path, tmp_path / "bos", add_special_tokens=True, eos="<s>")
    assert Shards(tmp_path / "bos")[0].tolist() == [42891, 2, 0] * 2


def test_a_last_shard_that_is_too_small_for_llmc_is_named(tmp_path, tiny, notes_file, recwarn):
    tokens = tokenize_corpus(tiny, notes_file, tmp_path / "one", format="llmc").tokens
    assert not recwarn
    with pytest.warns(UserWarning, match="shard-000001.bin has only 5 tokens, and llm.c aborts"):
        tokenize_corpus(tiny, notes_file, tmp_path / "two", format="llmc", shard_tokens=tokens - 5)


def test_the_shards_of_the_first_release_open(tmp_path, tiny):
    write(tmp_path / "manifest.json", json.dumps(RELEASED_MANIFEST).encode())
    write(tmp_path / "shard-000000.bin", b"o\0n\0e\0\0\1t\0w\0o\0\0\1")
    write(tmp_path / "shard-000000.docs", bytes(8) + b"\4" + bytes(7))
    shards = Shards(tmp_path)
    shards.verify()
    assert documents_in(shards, tiny) == ["one", "two"]
    assert shards.validation is None and len(shards.windows(4)) == 2


def test_a_remote_job_renews_its_lease_and_gives_it_up(
    tmp_path, monkeypatch, tiny, notes_file, before_finishing
):
    monkeypatch.setattr(locking, "RENEWALS_A_LEASE", 200 * locking.LEASE_SECONDS)
    renewed, lease = threading.Event(), locking.Tenant.lease

    def noting_renewal(tenant):
        if threading.current_thread() is not threading.main_thread():
            renewed.set()
        return lease(tenant)

    monkeypatch.setattr(locking.Tenant, "lease", noting_renewal)
    before_finishing(lambda: renewed.wait(30))
    tokenize_corpus(tiny, notes_file, f"memory://{tmp_path}")
    assert renewed.is_set() and Shards(f"memory://{tmp_path}").manifest.lease is None
