"""The whole comparison: python -m tests.parity [VOCABULARY ...]"""

import sys

import click
from hypothesis import given, seed, settings

from asv_bench.benchmarks.data import CORPORA, documents

from .compare import difference, explain
from .references import NAMES, load, reference
from .texts import HARD_TEXTS, code_point_texts, mixed_text

SHOWN = 3


def random_texts(spellings, count):
    texts = []

    @seed(0)
    @settings(max_examples=count, database=None, deadline=None)
    @given(mixed_text(*spellings))
    def collect(text):
        texts.append(text)

    collect()
    return texts


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--megabytes", default=1000.0, help="How much of each corpus to use.")
@click.option("--step", default=1, help="Try every nth code point.")
@click.option("--examples", default=5000, help="How many random texts to try.")
def main(names, megabytes, step, examples):
    """Compares ids, decoded text and offsets with those of the library that owns each vocabulary."""
    failed = False
    for name in names or NAMES:
        tok, owner = load(name), reference(name)
        small = HARD_TEXTS + random_texts(owner.added_texts[:50], examples)
        trials = [("hard and random", small, False), ("code points", list(code_point_texts(step)), False)]
        trials += [("special tokens matched", small, True)] if owner.added_texts else []
        trials += [(corpus, documents(corpus, int(megabytes * 1e6)), False) for corpus in CORPORA]
        tried = 0
        for label, texts, match_special in trials:
            tried += len(texts)
            differing = [text for text in texts if difference(tok, owner, text, match_special)]
            if differing:
                click.echo(f"{name}, {label}: {len(differing)} texts differ")
            if batch_differs := tok.encode_batch(texts).tolist() != [
                tok.encode(text).tolist() for text in texts
            ]:
                click.echo(f"{name}, {label}: encode_batch differs from encode")
            failed |= bool(differing or batch_differs)
            for text in differing[:SHOWN]:
                click.echo(f"    {explain(tok, owner, text, match_special=match_special)}")
        click.echo(f"{name}: compared on {tried:,} texts")
    sys.exit(failed)


main()
