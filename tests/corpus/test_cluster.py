"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client

from pybpe import Tokenizer, errors, tokenize_corpus
from pybpe.training import Trainer

from .files import contents, copies

pytestmark = pytest.mark.filterwarnings("ignore:.*llm.c aborts")

SHARD_TOKENS = 70_000
PATIENCE = 60  # seconds


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    pytest.importorskip("distributed")  # before anything is started that would have to be killed
    folder = tmp_path_factory.mktemp("dask")
    contact = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", contact]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=contact, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("format", ["raw", "llmc", "megatron"])
def test_a_cluster_writes_the_same_bytes(tmp_path, cluster, tok, texts, jsonl_file, format):
    long_text = tmp_path / "long.txt"  # one document over many sections and shards
    long_text.write_bytes("".join(texts).encode())
    files, options = (
        [jsonl_file, long_text, *copies(jsonl_file, tmp_path, 1)],
        {"format": format, "shard_tokens": 4 * SHARD_TOKENS},
    )
    tokenize_corpus(tok, files, tmp_path / "here", **options)
    tokenize_corpus(tok, files, tmp_path / "there", cluster=cluster[0], **options)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_cluster_holds_out_the_same_documents(tmp_path, cluster, tiny, notes_file):
    options = {"shard_tokens": SHARD_TOKENS, "validation": 0.2}
    tokenize_corpus(tiny, notes_file, tmp_path / "here", **options)
    for _ in range(2):
        tokenize_corpus(tiny, notes_file, tmp_path / "there", cluster=cluster[0], **options)
        assert contents(tmp_path / "there") == contents(tmp_path / "here")
        (tmp_path / "there/validation/shard-000001.bin").unlink()


def test_a_cluster_mends_what_one_machine_wrote(tmp_path, cluster, tok, jsonl_file):
    tokenize_corpus(tok, jsonl_file, tmp_path, shard_tokens=SHARD_TOKENS)
    whole = contents(tmp_path)
    (tmp_path / "shard-000004.bin").unlink()
    tokenize_corpus(tok, jsonl_file, tmp_path, shard_tokens=SHARD_TOKENS, cluster=cluster[0])
    assert contents(tmp_path) == whole


def test_a_workers_bad_line_is_named_or_counted(tmp_path, cluster, tok, texts, jsonl_file):
    path = tmp_path / "bad.jsonl"
    path.write_bytes(jsonl_file.read_bytes() + b"{broken\n")
    with pytest.raises(errors.DataError, match=f"bad.jsonl, line {len(texts) + 1}: broken JSON"):
        tokenize_corpus(tok, path, tmp_path / "out", cluster=cluster[0])
    assert tokenize_corpus(tok, path, tmp_path / "out", cluster=cluster[0], skip_bad=True).skipped == 1


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "superbpe", "parity-bpe"])
def test_a_cluster_learns_the_same_vocabulary(tmp_path, cluster, texts, jsonl_file, model):
    (tmp_path / "long.txt").write_bytes("".join(texts).encode())
    options = {"files": {jsonl_file: 0.5, tmp_path / "long.txt": 3}, "vocab_size": 12_000, "model": model}
    options |= {"digits": 2, "special_tokens": {"<|endoftext|>": 0}}
    assert Tokenizer.train(cluster=cluster[0], **options).to_bytes() == Tokenizer.train(**options).to_bytes()


def test_a_cluster_drops_the_same_words_in_every_run(cluster, jsonl_file):
    first, second = (
        Trainer(counting_bytes=200_000).count(files=jsonl_file, cluster=cluster[0]).word_counts()
        for _ in range(2)
    )
    assert dict(first) == dict(second) and first.dropped > 0
    assert sum(dict(first).values()) + first.dropped == sum(
        dict(Trainer().count(files=jsonl_file).word_counts()).values()
    )


def test_a_worker_may_die_in_the_middle(tmp_path, cluster, tok, jsonl_file):
    """Last, because it leaves one worker."""
    address, workers = cluster
    files, there = copies(jsonl_file, tmp_path, 4), tmp_path / "there"
    manifest = tokenize_corpus(tok, files, tmp_path / "here", shard_tokens=SHARD_TOKENS)
    shards_at_death = []

    def kill_a_worker():
        wait_for(lambda: any(there.glob("*.bin")))
        workers[0].kill()
        shards_at_death.append(len(list(there.glob("*.bin"))))

    killer = threading.Thread(target=kill_a_worker)
    killer.start()
    tokenize_corpus(tok, files, there, shard_tokens=SHARD_TOKENS, cluster=address)
    killer.join()
    assert shards_at_death[0] < len(manifest.shards)
    assert contents(there) == contents(tmp_path / "here")
