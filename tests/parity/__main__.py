"""The whole comparison: python -m tests.parity [VOCABULARY ...]"""

import os
import sys
import zlib
from collections import Counter
from unittest import mock

import click

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer

from .checksums import Passed, checksum
from .compare import compare, explain
from .references import NAMES, Tokenizers, load, path_of, reference
from .texts import HARD_TEXTS, code_point_texts, random_texts

SHOWN = 3
BATCH = 1000
LEVELS = ("portable", "neon", "avx2", "avx512")
THREADS = (1, 2, 5)


def compare_texts(tok, owner, texts, match_special, passed):
    """The texts that differ, and how many of the others needed each excuse. Adds to `passed`."""
    differing, excused = [], Counter()
    for text in texts:
        key = checksum(tok, text, match_special, with_offsets=isinstance(owner, Tokenizers))
        if key not in passed:
            verdict = compare(tok, owner, text, match_special)
            if verdict.difference:
                differing.append(text)
                continue
            passed[key] = sorted(verdict.excuses)
        excused.update(passed[key])
    return differing, excused


def at_each_level(tok):
    for level in LEVELS:
        with mock.patch.dict(os.environ, PYBPE_CPU=level):
            forced = Tokenizer(tok.spec())
        if forced.cpu_level == level:
            yield forced


def batches_that_differ(tok, copies, texts, match_special):
    """The CPU levels and thread counts at which encode_batch does not give the ids of encode."""
    allowed = "all" if match_special else ()
    expected = [zlib.crc32(tok.encode(text, allowed_special=allowed)) for text in texts]
    for copy in copies:
        for threads in THREADS:
            parts = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
            batches = (copy.encode_batch(part, allowed_special=allowed, threads=threads) for part in parts)
            if [zlib.crc32(row) for batch in batches for row in batch] != expected:
                yield f"{copy.cpu_level} on {threads} threads"


def compare_vocabulary(name, common_trials, examples):
    """Says what differs and what is excused, and returns whether anything differs."""
    tok, owner, passed = load(name), reference(name), Passed(name)
    copies = list(at_each_level(tok))
    small = HARD_TEXTS + random_texts(owner.added_texts[:50], examples)
    trials = [("hard and random", small, False), *common_trials]
    trials += [("special tokens matched", small, True)] if owner.added_texts else []
    differences, failed, excused = 0, False, Counter()
    for label, texts, match_special in trials:
        differing, excuses = compare_texts(tok, owner, texts, match_special, passed.excuses)
        passed.save()
        differences += len(differing)
        excused += excuses
        for text in differing[:SHOWN]:
            click.echo(f"{name}, {label}: {explain(tok, owner, text, match_special=match_special)}")
        if set_ups := list(batches_that_differ(tok, copies, texts, match_special)):
            failed = True
            click.echo(f"{name}, {label}: encode_batch differs from encode with {', '.join(set_ups)}")
    click.echo(f"{name}: {differences:,} of {sum(len(texts) for _, texts, _ in trials):,} texts differ")
    for fault, count in sorted(excused.items()):
        click.echo(f"    {count:,} excused: {fault}")
    return failed or differences > 0


@click.command()
@click.argument("names", nargs=-1)
@click.option("--megabytes", default=1000.0, help="How much of each corpus to use.")
@click.option("--step", default=1, help="Try every nth code point.")
@click.option("--examples", default=5000, help="How many random texts to try.")
def main(names, megabytes, step, examples):
    """Compares ids, decoded text and offsets with those of the library that owns each vocabulary.

    NAMES are downloaded vocabularies, such as gpt2.json, or paths of tokenizer.json and .model files.
    """
    for name in names:
        if not path_of(name).is_file():
            raise click.BadParameter(f"{name} is neither a file nor one of {', '.join(NAMES)}")
    trials = [("code points", list(code_point_texts(step)), False)]
    trials += [(corpus, documents(corpus, int(megabytes * 1e6)), False) for corpus in CORPORA]
    failures = [name for name in names or NAMES if compare_vocabulary(name, trials, examples)]
    sys.exit(f"pybpe differs on {', '.join(failures)}" if failures else 0)


if __name__ == "__main__":
    main()
