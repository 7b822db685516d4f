"""Threads, forks, pickles and memory."""

import multiprocessing
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe._core import RawTrainer
from pybpe.errors import LimitError
from tests.samples import FAMILIES, load


def run(code):
    """What `code` prints in a new process, where `tok` is GPT-2 and `path` is its file."""
    start = "import sys; from pybpe import Tokenizer; path = sys.argv[1]; tok = Tokenizer.from_file(path)\n"
    command = [sys.executable, "-c", start + code, vocabulary("gpt2.json")]
    child = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert child.returncode == 0, child.stderr
    return child.stdout


@pytest.mark.parametrize("name", FAMILIES)
def test_threads_share_a_tokenizer(name):
    texts = documents("multilingual", 100_000)
    wanted = load(name).encode_batch(texts, threads=1).tolist()
    tok = pickle.loads(pickle.dumps(load(name)))  # with cold caches
    with ThreadPoolExecutor(6) as pool:
        batches = pool.map(lambda _: tok.encode_batch(texts, threads=2), range(4))
        assert list(pool.map(tok.encode, texts)) == wanted
        assert list(batches) == [wanted] * 4


@pytest.mark.parametrize(
    "name", ["qwen3/tokenizer.json", "bert-uncased.json", "xlmr.json", "mistral-v1.model"]
)
def test_a_buffer_that_changes_during_a_call_harms_nothing_else(name):
    code = f"""
import threading, numpy
tok = Tokenizer.from_file({str(vocabulary(name))!r})
words = ("e\\u0301a\\u0323 ", "\\u0301\\u0323", "a", "한\\u1161😀 ")
texts = [(word * 60_000).encode()[:60_000] for word in words]
wanted = tok.encode_batch(texts)
tok.clear_cache()
sources = [numpy.frombuffer(text * 2, "uint8") for text in texts]
buffer, stop = sources[0].copy(), threading.Event()
def scribble():
    while not stop.is_set():
        for source in sources:
            buffer[:] = source
threading.Thread(target=scribble, daemon=True).start()
sys.setswitchinterval(1e-4)
for round in range(50):
    tok.encode(buffer, offsets=round < 45, threads=1 if round < 40 else 3)
stop.set()
print(tok.encode_batch(texts) == wanted)
"""
    assert run(code) == "True\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_daemon_thread_is_not_ended_under_its_helpers_at_exit():
    code = """
import os, threading, time
texts = ["some words, 123 " * 100_000] * 20_000
thread = threading.Thread(target=tok.count_batch, args=[texts], kwargs={"threads": 4}, daemon=True)
thread.start()
task = f"/proc/self/task/{thread.native_id}"
class AtTheVeryEnd:  # modules are empty by then
    def __del__(self, sleep=time.sleep, write=os.write, access=os.access, task=task):
        sleep(0.3)
        write(1, b"alive" if access(task, 0) else b"ended")
sys.last = AtTheVeryEnd()
time.sleep(0.5)
"""
    assert run(code) == "alive"


def test_only_the_main_thread_reports_progress_while_it_has_helpers():
    texts, size = ["some words, 123 " * 10_000] * 200, 32_000_000

    def reports(threads):
        seen = []
        RawTrainer(load("gpt2.json"), threads).count(texts, on_progress=lambda *report: seen.append(report))
        return seen

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(reports, 2).result() == [(size, size)]
        assert len(pool.submit(reports, 1).result()) > 1


def test_a_long_word_is_not_traced_whole():
    tok, dna = load("gpt2.json"), "".join(random.Random(0).choices("ACGT", k=200_000))
    with pytest.raises(LimitError, match="20,000 bytes"):
        tok.trace(dna[:20_000])
    assert tok.trace(dna[:1000])[-1].ids == tok.encode(dna[:1000])
    assert tok.trace(dna + " low", at=len(dna))[-1].ids == tok.encode(" low")


def test_the_default_number_of_threads():
    code = """
import os, psutil
for threads in ("1", "5", "many"):
    os.environ["PYBPE_THREADS"] = threads
    try:
        tok.count("some words " * 2_000_000)
        print(psutil.Process().num_threads())
    except ValueError as error:
        print(error)
"""
    assert run(code).splitlines() == [
        "1",
        "5",
        "PYBPE_THREADS must be a whole number of at least 1, not 'many'",
    ]


def test_callers_share_one_bound_and_clear_cache_gives_it_back():
    code = """
import numpy, psutil
from concurrent.futures import ThreadPoolExecutor
tok, process = Tokenizer.from_file(path, cache_bytes=32 << 20), psutil.Process()
letters = numpy.random.default_rng(0).integers(97, 123, (160, 10_000, 6), "uint8")
letters[:, :, 0] = 32
before = process.memory_info().rss
with ThreadPoolExecutor(8) as pool:
    list(pool.map(lambda text: tok.count(text.reshape(-1), threads=1), letters))
full = process.memory_info().rss
tok.clear_cache()
print((full - before) >> 20, (full - process.memory_info().rss) >> 20)
"""
    grown, freed = map(int, run(code).split())
    assert grown < 32 + 12
    assert freed >= 16


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_host_keeps_its_affinity_and_its_heap():
    code = """
import os, re
cores = os.sched_getaffinity(0)
kept = [tok.encode_batch(["some words " * 100_000] * 8, offsets=True, threads=4) for _ in range(3)]
print({os.sched_getaffinity(int(thread)) == cores for thread in os.listdir("/proc/self/task")})
heaps = re.findall(r"\\[heap\\].*?VmFlags:([^\\n]*)", open("/proc/self/smaps").read(), re.DOTALL)
print({"hg" in flags.split() for flags in heaps})
"""
    assert run(code).split() == ["{True}", "{False}"]


def test_pickles_keep_the_cache_bound():
    tok = Tokenizer.from_file(vocabulary("gpt2.json"), cache_bytes=1 << 20)
    assert pickle.loads(pickle.dumps(tok)).cache_bytes == 1 << 20


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("method", "rounds"), [pytest.param("fork", 20, marks=pytest.mark.posix("fork")), ("spawn", 1)]
)
def test_a_child_works_while_the_parent_is_busy(method, rounds):
    tok, texts = load("gpt2.json"), documents("english", 200_000)
    wanted, stop = tok.encode_batch(texts), threading.Event()

    def keep_busy():
        while not stop.is_set():
            tok.encode_batch(texts, threads=2)
            tok.decode(tok.encode("".join(texts), threads=1))

    with ThreadPoolExecutor(1) as background:
        busy = background.submit(keep_busy)
        try:
            for _ in range(rounds):
                child = multiprocessing.get_context(method).Process(
                    target=check_ids, args=(tok, texts, wanted)
                )
                child.start()
                child.join(60)
                child.kill()
                assert child.exitcode == 0
        finally:
            stop.set()
        busy.result()


def check_ids(tok, texts, wanted):
    assert tok.encode_batch(texts, threads=2) == wanted


@pytest.mark.parametrize(("cache_bytes", "bound_mib"), [(1 << 20, 1), (None, 128)])
def test_memory_levels_off_at_the_cache_bound(cache_bytes, bound_mib):
    """The words never repeat, and would fill the cache several times over."""
    code = f"""
import numpy, psutil
tok, random = Tokenizer.from_file(path, cache_bytes={cache_bytes}), numpy.random.default_rng(0)
process = psutil.Process()
before = most = process.memory_info().rss
for _ in range({max(200, 5 * bound_mib)}):
    letters = random.integers(97, 123, (10_000, 10), "uint8")
    letters[:, 0] = 32
    tok.count(letters.reshape(-1), threads=1)
    most = max(most, process.memory_info().rss)
print((most - before) >> 20)
"""
    assert bound_mib // 4 <= int(run(code)) < bound_mib + 10


def test_counting_keeps_no_ids_of_added_tokens():
    code = """
import psutil
text = "a word <|endoftext|> " * 5_000_000
tok.count(text[:2_000_000], allowed_special="all", threads=1)
before = psutil.Process().memory_info().rss
print(tok.count(text, allowed_special="all", threads=1), (psutil.Process().memory_info().rss - before) >> 20)
"""
    count, grown_mib = map(int, run(code).split())
    assert count == 20_000_001
    assert grown_mib < 8


def test_threads_keep_little_of_a_large_batch():
    code = """
import ctypes, psutil
text = "the cat sat on a mat. " * 27_000
texts = [text * 100] + [text] * 100  # the others wait for the first
before = psutil.Process().memory_info().rss
tok.encode_batch(texts, word_ids=True, offsets=True, threads=2)
getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
print((psutil.Process().memory_info().rss - before) >> 20)
"""
    assert int(run(code)) < 100


def test_small_results_do_not_pin_large_blocks():
    code = """
import psutil
texts, kept = ["some words " * 100_000] * 4, []
for round in range(25):
    kept += [tok.encode_batch(texts, threads=1)[0][:5], tok.encode("a few words")]
    if round == 2:
        before = psutil.Process().memory_info().rss
print((psutil.Process().memory_info().rss - before) >> 20)
"""
    assert int(run(code)) < 10


def test_datasets_maps_in_processes_with_a_stable_fingerprint():
    code = """
from datasets import Dataset
rows = Dataset.from_dict({"text": ["Hello", " world"]})
rows = rows.map(lambda part: {"ids": tok.encode_batch(part["text"]).tolist()}, batched=True, num_proc=2)
print(list(rows["ids"]), rows._fingerprint)
"""
    first = run(code)
    assert first.startswith("[[15496], [995]]")
    assert run("tok.encode('a warm cache'); tok.merges" + code) == first
