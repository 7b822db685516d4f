"""Inputs and shards on S3, against moto on loopback."""

import gzip
import json
import os
import random
import threading
import time
import traceback

import fsspec
import pyarrow.parquet
import pytest

from pybpe import Shards, errors, tokenize_corpus
from pybpe._corpus.documents import Corpus
from pybpe._shards import locking

from .files import TWO_RECORDS, contents, documents_in, json_lines

DENIED = b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Store:
    """Stands before moto. It counts what is downloaded, and lets nothing be copied or deleted."""

    def __init__(self, app):
        self.app, self.downloaded, self.refused = app, 0, 0

    def __call__(self, request, respond):
        is_delete = request["REQUEST_METHOD"] == "DELETE" or request["QUERY_STRING"].startswith("delete")
        if is_delete or "HTTP_X_AMZ_COPY_SOURCE" in request:
            self.refused += 1
            respond("403 Forbidden", [("Content-Length", str(len(DENIED)))])
            return [DENIED]
        body = b"".join(self.app(request, respond))
        self.downloaded += len(body)
        return [body]


@pytest.fixture(scope="module")
def server():
    from moto.server import create_backend_app
    from werkzeug.serving import WSGIRequestHandler, make_server

    quiet = type("Quiet", (WSGIRequestHandler,), {"log": lambda *_: None})
    store = Store(create_backend_app("s3"))
    server = make_server("127.0.0.1", 0, store, threaded=True, request_handler=quiet)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    store.address = f"http://127.0.0.1:{server.server_port}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")
        ]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_ENDPOINT_URL": store.address,
        }.items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": store.address})
        store.files = fsspec.filesystem("s3")
        store.files.mkdir("bucket")
        yield store
        store.files.clear_instance_cache()
    server.shutdown()


@pytest.fixture
def store(server):
    server.downloaded = server.refused = 0
    return server


@pytest.fixture
def url(tmp_path):
    return f"s3://bucket/{tmp_path.name}"


def remote_contents(store, url):
    store.files.invalidate_cache()
    return {path.removeprefix(url[5:] + "/"): store.files.cat_file(path) for path in store.files.find(url)}


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.txt", "a.parquet"])
def test_an_input_is_downloaded_about_once(tmp_path, store, url, tiny, name):
    chance = random.Random(0)
    texts = [chance.randbytes(4000).hex(" ", 40) for _ in range(800)]
    if name == "a.parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tmp_path / name, row_group_size=20)
        data = (tmp_path / name).read_bytes()
    else:
        data = "\n".join(texts).encode() if name == "a.txt" else json_lines(texts)
    data = gzip.compress(data, 0) if name.endswith(".gz") else data
    store.files.pipe(f"{url}/{name}", data)
    tokenize_corpus(tiny, url, tmp_path / "out", separator="\n" if name == "a.txt" else None)
    assert len(data) * 0.9 < store.downloaded < len(data) * 1.1
    assert documents_in(Shards(tmp_path / "out"), tiny) == texts


def test_a_job_neither_copies_nor_deletes(tmp_path, store, url, tiny, notes_file):
    for out in (tmp_path, url, url):
        tokenize_corpus(tiny, notes_file, out, shard_tokens=500_000, validation=0.1)
    assert remote_contents(store, url) == contents(tmp_path)
    assert store.refused == 0
    store.downloaded = 0
    there, here = (Shards(out).validation.windows(64, seed=0) for out in (url, tmp_path))
    assert there[5].tolist() == here[5].tolist()
    assert store.downloaded < 10_000


def test_an_overwrite_that_may_not_delete_empties_the_old_shards(store, url, tiny, notes, notes_file):
    tokenize_corpus(tiny, notes_file, url, shard_tokens=500_000)
    with pytest.warns(UserWarning, match="2 files of the earlier job.* were emptied"):
        tokenize_corpus(tiny, notes_file, url, overwrite=True)
    assert documents_in(Shards(url), tiny) == notes
    assert remote_contents(store, url)["shard-000001.bin"] == b""


def test_a_mistyped_bucket_is_not_created(store, tiny, notes_file):
    with pytest.raises(errors.FileError, match="s3://bukcet/out.*bucket does not exist"):
        tokenize_corpus(tiny, notes_file, "s3://bukcet/out")
    assert store.files.ls("", refresh=True) == ["bucket"]


def test_an_object_that_changes_is_an_error(store, url):
    store.files.pipe(f"{url}/a.jsonl", TWO_RECORDS)
    corpus = Corpus(files=url)
    store.files.pipe(f"{url}/a.jsonl", TWO_RECORDS.upper().replace(b"TEXT", b"text"))
    with pytest.raises(errors.DataError, match="a.jsonl: the file changed"):
        list(corpus)


def test_another_machines_lease_holds_until_it_expires(store, url, tiny, notes_file):
    tokenize_corpus(tiny, notes_file, url)
    manifest = json.loads(store.files.cat_file(f"{url}/manifest.json"))

    def lease_for(seconds):
        lease = {"job": "other", "lock": "elsewhere", "expires": int(time.time()) + seconds}
        store.files.pipe(
            f"{url}/manifest.json", json.dumps({**manifest, "complete": False, "lease": lease}).encode()
        )

    lease_for(locking.LEASE_SECONDS)
    with pytest.raises(errors.FileError, match="another job is writing"):
        tokenize_corpus(tiny, notes_file, url, overwrite=True)
    lease_for(-1)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(errors.FileError, match="taken over"):
        patch.setattr(Corpus, "finish", lambda _: lease_for(-1))
        tokenize_corpus(tiny, notes_file, url)
    assert tokenize_corpus(tiny, notes_file, url).complete


def test_a_signed_url_leaves_no_trace(tmp_path, store, url, tiny):
    store.files.pipe(f"{url}/a.jsonl", TWO_RECORDS)
    signed = store.files.sign(f"{url}/a.jsonl").replace("://", "://me:hunter2@") + "&token=hunter3"
    assert tokenize_corpus(tiny, signed, tmp_path).documents == 2
    missing = signed.replace("a.jsonl", "b.jsonl")
    with pytest.raises(errors.MissingFileError, match="b.jsonl: not found.*404") as raised:
        tokenize_corpus(tiny, missing, tmp_path)
    told = (tmp_path / "manifest.json").read_text() + "".join(traceback.format_exception(raised.value))
    assert "hunter" not in told and "Signature" not in told


def test_a_cluster_downloads_its_input_about_once_in_each_of_two_passes(
    tmp_path, monkeypatch, store, url, tiny, notes_file
):
    from distributed import Client

    monkeypatch.setattr("pybpe._corpus.plan.MIN_REMOTE_SECTION_BYTES", 1 << 15)
    monkeypatch.setattr("pybpe._corpus.sources.BUFFER_BYTES", 1 << 10)
    store.files.pipe(f"{url}/a.jsonl", notes_file.read_bytes())
    # Without the protocol, Dask looks for the machine's outside address.
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    local |= dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with Client(n_workers=1, set_as_default=False, local_directory=tmp_path, **local) as client:
        tokenize_corpus(tiny, url, tmp_path / "out", shard_tokens=40_000, cluster=client)
    assert 2 < store.downloaded / notes_file.stat().st_size < 2.3
