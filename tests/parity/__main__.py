"""The whole comparison: python -m tests.parity [VOCABULARY ...]"""

import os
import sys
import zlib
from unittest import mock

import click
from hypothesis import given, seed, settings

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer

from .compare import difference, explain
from .fingerprints import own_fingerprint, reference_fingerprints
from .references import NAMES, Tokenizers, load, reference
from .texts import HARD_TEXTS, code_point_texts, mixed_text

SHOWN = 3
BATCH = 1000
LEVELS = ("portable", "neon", "avx2", "avx512")
THREADS = (1, 2, 5)


def random_texts(spellings, count):
    texts = []

    @seed(0)
    @settings(max_examples=count, database=None, deadline=None)
    @given(mixed_text(*spellings))
    def collect(text):
        texts.append(text)

    collect()
    return texts


def batches_that_differ(tok, texts, checksums):
    """The CPU levels and thread counts at which encode_batch does not give ids with these checksums."""
    for level in LEVELS:
        with mock.patch.dict(os.environ, PYBPE_CPU=level):
            forced = Tokenizer(tok.spec())
        for threads in THREADS if forced.cpu_level == level else ():
            batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
            rows = (row for batch in batches for row in forced.encode_batch(batch, threads=threads))
            if list(map(zlib.crc32, rows)) != checksums:
                yield f"{level} on {threads} threads"


def compare(name, label, texts, match_special=False):
    """Says what differs, and returns whether anything does."""
    tok, owner = load(name), reference(name)
    ours = [own_fingerprint(tok, text, isinstance(owner, Tokenizers)) for text in texts]
    suspects = texts
    if label in CORPORA:
        theirs = map(tuple, reference_fingerprints(owner, name, label, texts).tolist())
        suspects = [text for text, a, b in zip(texts, ours, theirs, strict=True) if a != b]
    differing = [text for text in suspects if difference(tok, owner, text, match_special)]
    if label in CORPORA and (excused := len(suspects) - len(differing)):
        click.echo(f"{name}, {label}: {excused} texts show a known fault of the reference")
    if differing:
        click.echo(f"{name}, {label}: {len(differing)} texts differ")
    for text in differing[:SHOWN]:
        click.echo(f"    {explain(tok, owner, text, match_special=match_special)}")
    set_ups = list(batches_that_differ(tok, texts, [ids for ids, _, _ in ours]))
    if set_ups:
        click.echo(f"{name}, {label}: encode_batch differs from encode with {', '.join(set_ups)}")
    return bool(differing or set_ups)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--megabytes", default=1000.0, help="How much of each corpus to use.")
@click.option("--step", default=1, help="Try every nth code point.")
@click.option("--examples", default=5000, help="How many random texts to try.")
def main(names, megabytes, step, examples):
    """Compares ids, decoded text and offsets with those of the library that owns each vocabulary."""
    failed = False
    corpora = [(corpus, documents(corpus, int(megabytes * 1e6))) for corpus in CORPORA]
    code_points = list(code_point_texts(step))
    for name in names or NAMES:
        added = reference(name).added_texts
        small = HARD_TEXTS + random_texts(added[:50], examples)
        trials = [("hard and random", small), ("code points", code_points), *corpora]
        trials += [("special tokens matched", small, True)] if added else []
        for trial in trials:
            failed |= compare(name, *trial)
        click.echo(f"{name}: compared on {sum(len(trial[1]) for trial in trials):,} texts")
    sys.exit(failed)


main()
