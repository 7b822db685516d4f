"""Ctrl-C stops a long call within a second.

The clock and the timers here count the process's CPU time, so other load on the machine changes nothing.
"""

import contextlib
import signal
import time

import numpy
import pytest

from asv_bench.benchmarks.worst_cases import unbroken_text
from pybpe import Tokenizer
from tests.samples import load

# Half of what is promised, so that a call of a little over a second can show a fault.
BOUND = 0.5
LONG_ENOUGH = 2.5 * BOUND


def new_words(count):
    """Words that no cache has seen, which take the most time for their size."""
    letters = numpy.random.default_rng(0).integers(ord("a"), ord("z") + 1, (count, 10), "uint8")
    letters[:, 0] = ord(" ")
    return letters.tobytes().decode()


def lines(text):
    return [text[start : start + 100] for start in range(0, len(text), 100)]


JOBS = {
    "encode": lambda text: load("gpt2.json").encode(text, threads=1),
    "encode with offsets on two threads": lambda text: load("t5.json").encode(text, offsets=True, threads=2),
    "encode_batch": lambda text: load("bert-uncased.json").encode_batch(lines(text), threads=1),
    "count_batch on two threads": lambda text: load("gpt2.json").count_batch(lines(text), threads=2),
    "train BPE": lambda text: Tokenizer.train(text, vocab_size=30_000, threads=2),
    "train Unigram": lambda text: Tokenizer.train(text, vocab_size=8000, model="unigram", threads=1),
}


@contextlib.contextmanager
def signals(handler, after, then_every=0):
    earlier = signal.signal(signal.SIGPROF, handler)
    signal.setitimer(signal.ITIMER_PROF, after, then_every)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


def waits_for_a_handler(job, text):
    """The stretches of a whole call in which a signal would have had to wait."""
    moments = [time.process_time()]
    with signals(lambda *_: moments.append(time.process_time()), after=0.01, then_every=0.01):
        job(text)
    return numpy.diff([*moments, time.process_time()])


@pytest.mark.posix("timers")
@pytest.mark.parametrize("name", JOBS)
def test_a_signal_is_noticed_at_any_moment_and_ends_the_call(name):
    job, words = JOBS[name], 100_000
    job(new_words(words))  # loads the tokenizer
    while (waits := waits_for_a_handler(job, text := new_words(words))).sum() < LONG_ENOUGH:
        words = int(words * min(8, 1.3 * LONG_ENOUGH / waits.sum()))
    assert waits.max() < BOUND

    delay, start = waits.sum() / 4, time.process_time()
    with pytest.raises(KeyboardInterrupt), signals(signal.default_int_handler, after=delay):
        job(text)
    assert time.process_time() - start < delay + BOUND


@pytest.mark.posix("timers")
@pytest.mark.parametrize("kind", ["dna", "marks"])
@pytest.mark.parametrize("name", ["gpt2.json", "modernbert.json", "t5.json"])
def test_a_signal_is_noticed_in_an_unbroken_run_of_10_mb(name, kind):
    assert waits_for_a_handler(load(name).encode, unbroken_text(kind)).max() < 2 * BOUND


@pytest.mark.posix("timers")
@pytest.mark.parametrize("threads", [1, 2])
def test_a_tokenizer_works_after_it_was_stopped(threads):
    tok, texts = load("gpt2.json"), ["some words " * 500_000] * 1000
    with pytest.raises(KeyboardInterrupt), signals(signal.default_int_handler, after=0.1):
        tok.count_batch(texts, threads=threads)
    assert tok.count_batch(texts[:2], threads=threads) == [1_000_001] * 2
