"""Jobs as whole processes: killed, out of disk, and measured for memory."""

import os
import resource
import subprocess
import sys

import pyarrow.parquet
import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Shards, Tokenizer, tokenize_corpus
from pybpe.spec import Split, Step, StepFlag

from .files import contents

pytestmark = pytest.mark.filterwarnings("ignore:.*llm.c aborts")

SHARD_TOKENS = 100_000
KILLED = (-9, 9)  # the status on POSIX, and on Windows

# Runs the command, saving the manifest at every chance, and dies just before the Nth file appears.
# Wine can hang when a process terminates itself, so there it exits, with no more cleaning up.
KILLED_RUN = """
import itertools, os, sys
from pybpe._cli.main import main
from pybpe._shards import ledger

ledger.MIN_SAVE_INTERVAL = ledger.WORK_PER_SAVE = 0
left = itertools.count(int(sys.argv.pop(1)), -1)
sys.addaudithook(
    lambda event, paths: event == "os.rename" and paths[0].endswith("draft") and not next(left)
    and (os._exit(9) if os.name == "nt" else os.kill(os.getpid(), 9))
)
main()
"""


def arguments(gpt2_file, corpus, out, format="raw", shard_tokens=SHARD_TOKENS):
    options = ["-t", gpt2_file, "-o", out, "--format", format, "--shard-tokens", str(shard_tokens)]
    return ["tokenize-corpus", corpus, *options]


@pytest.mark.parametrize(("format", "kind"), [("raw", "jsonl"), ("llmc", "text"), ("megatron", "jsonl")])
def test_a_job_that_is_killed_again_and_again_ends_with_the_same_bytes(
    tmp_path, tok, gpt2_file, texts, jsonl_file, format, kind
):
    corpus = jsonl_file
    if kind == "text":
        corpus = tmp_path / "a.txt"
        corpus.write_bytes("".join(texts).encode())
    tokenize_corpus(tok, corpus, tmp_path / "whole", format=format, shard_tokens=SHARD_TOKENS)
    whole, out = contents(tmp_path / "whole"), tmp_path / "out"
    for renames in (0, 2, 3, 7, 8, 9):
        command = [sys.executable, "-c", KILLED_RUN, str(renames), *arguments(gpt2_file, corpus, out, format)]
        assert subprocess.run(command).returncode in KILLED
        assert all(path.read_bytes() == whole[path.name] for path in out.glob("shard-*"))
    written = {path: path.stat().st_mtime_ns for path in sorted(out.glob("*.bin"))[:2]}
    tokenize_corpus(tok, corpus, out, format=format, shard_tokens=SHARD_TOKENS)
    assert contents(out) == whole
    assert len(written) == 2
    assert all(path.stat().st_mtime_ns == time for path, time in written.items())


def test_an_overwrite_that_is_killed_leaves_one_job_or_the_other(tmp_path, tok, gpt2_file, notes_file):
    job = {"shard_tokens": SHARD_TOKENS, "validation": 0.1}
    tokenize_corpus(tok, notes_file, tmp_path / "whole", **job)
    for renames in (0, 1, 3):
        out = tmp_path / str(renames)
        tokenize_corpus(tok, notes_file, out, shard_tokens=SHARD_TOKENS // 4, validation=0.5)
        command = [sys.executable, "-c", KILLED_RUN, str(renames), *arguments(gpt2_file, notes_file, out)]
        assert subprocess.run([*command, "--overwrite", "--validation", "0.1"]).returncode in KILLED
        if renames == 0:
            Shards(out).verify()
        tokenize_corpus(tok, notes_file, out, overwrite=renames == 0, **job)
        assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.posix("limits")
def test_a_job_that_cannot_write_resumes(tmp_path, tok, gpt2_file, jsonl_file):
    tokenize_corpus(tok, jsonl_file, tmp_path / "whole", format="megatron", shard_tokens=SHARD_TOKENS)
    whole, out = contents(tmp_path / "whole"), tmp_path / "out"
    room = max(map(len, whole.values())) - 1
    result = subprocess.run(
        [sys.executable, "-B", "-m", "pybpe", *arguments(gpt2_file, jsonl_file, out, "megatron")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.endswith(".bin: File too large\n")
    assert all(whole[name] == data for name, data in contents(out).items() if name != "manifest.json")
    tokenize_corpus(tok, jsonl_file, out, format="megatron", shard_tokens=SHARD_TOKENS)
    assert contents(out) == whole


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", ["published pattern", "own pattern", "running score"])
def test_memory_does_not_grow_with_one_huge_document(tmp_path_factory, tmp_path, gpt2_file, texts, kind):
    tokenizer_file = vocabulary("t5.model") if kind == "running score" else gpt2_file
    if kind == "own pattern":
        spec = Tokenizer.from_file(gpt2_file).spec()
        spec.splitters = [Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN, rb" ?\w+| ?[^\s\w]+|\s+")]
        Tokenizer(spec).save(tokenizer_file := tmp_path_factory.mktemp("pattern") / "own.pybpe")
    block = "".join(texts).encode()
    command = [sys.executable, "-m", "pybpe", *arguments(tokenizer_file, "-", tmp_path, shard_tokens=10**8)]
    with subprocess.Popen([*command, "--threads", "2"], stdin=subprocess.PIPE) as job:
        for _ in range(300_000_000 // len(block)):
            job.stdin.write(block)
        with open(f"/proc/{job.pid}/status") as status:
            peak_kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert job.returncode == 0
    assert peak_kib < 200_000
    for path in tmp_path.glob("*.bin"):
        os.remove(path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("use_dictionary", [False, True])
def test_parquet_with_long_rows_together_is_read_a_few_rows_at_a_time(tmp_path, use_dictionary):
    book = pyarrow.array(["a long book " * 42_000])
    column = pyarrow.chunked_array([pyarrow.array(["short"] * 20_000), *[book] * 600])
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"text": column}), path, use_dictionary=use_dictionary)
    code = (
        "import sys; from pybpe._corpus.documents import Corpus;"
        "print(sum(len(batch.texts) for batch in Corpus(files=sys.argv[1]).batches()));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    documents, peak_kib = map(int, subprocess.check_output([sys.executable, "-c", code, path]).split())
    assert documents == 20_600 and peak_kib < 250_000
