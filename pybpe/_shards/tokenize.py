"""tokenize_corpus: files in, token shards out."""

from __future__ import annotations

import os
from bisect import bisect_right
from hashlib import sha256
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, Any

from pybpe._base import BaseTokenizer, a_tokenizer
from pybpe._core import whole_number
from pybpe._corpus.documents import Corpus
from pybpe._corpus.plan import plan_sections
from pybpe._corpus.threads import thread_count
from pybpe._shards.folder import Folder, new_checksum
from pybpe._shards.layouts import choose_layout
from pybpe._shards.ledger import Ledger
from pybpe._shards.manifest import Input, Manifest
from pybpe._shards.task import Job, Report, Task, run_on_worker, run_task
from pybpe._support.progress import Bar
from pybpe._support.urls import public_name
from pybpe.errors import ArgumentError

if TYPE_CHECKING:
    from pybpe._corpus.documents import Files

DEFAULT_SHARD_TOKENS = 100_000_000
CACHE_BYTES = 128 << 20  # for all threads together
DEFAULT_CACHE_BYTES = 64 << 20  # of one thread
EVERY_LATER_SHARD = 2**63 - 1


def tokenize_corpus(
    tok: BaseTokenizer,
    files: Files,
    out: str | os.PathLike[str],
    *,
    format: str = "raw",
    shard_tokens: int = DEFAULT_SHARD_TOKENS,
    dtype: str | None = None,
    eos: str | bytes | int | None = None,
    add_special_tokens: bool = False,
    field: str | None = None,
    separator: str | None = None,
    input_format: str | None = None,
    skip_bad: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Manifest:
    """Encodes `files` into shards in the folder `out`, or resumes doing so, and returns the manifest.

    `format` is "raw" (nanoGPT), "llmc" or "megatron". `eos`, a spelling or an id, parts documents.
    `cluster` is a Dask scheduler's address or a client. `overwrite` replaces an earlier job's shards.
    For `field`, `separator`, `input_format` and `skip_bad`, see `Corpus`.
    """
    layout = choose_layout(format, dtype, a_tokenizer(tok, "tok").vocab_size)
    shard_tokens = whole_number(shard_tokens, "shard_tokens", 1)
    if shard_tokens > layout.max_shard_tokens:
        raise ArgumentError(f"a shard may have {layout.max_shard_tokens:,} tokens, not {shard_tokens:,}")
    threads = thread_count(threads)
    job = Job(tok, _eos_id(tok, eos), bool(add_special_tokens), layout, shard_tokens, Folder(out))
    corpus = Corpus(
        files=files, field=field, separator=separator, input_format=input_format, skip_bad=skip_bad
    )
    corpus.sources = [source for source in corpus.sources if not job.folder.holds_output(source.location)]
    sections = plan_sections(corpus, tok._compiled.find_seam)
    planned = _planned(job, corpus, sections)
    ledger = Ledger(job.folder, planned, overwrite)
    if not ledger.manifest.complete:
        try:
            if cluster is None:
                _run_here(job, sections, ledger, threads, progress)
            else:
                _run_on_cluster(job, corpus, sections, ledger, cluster, progress)
        except BaseException:
            ledger.save_after_failure()
            raise
        corpus.finish()
        ledger.finish()
    return ledger.manifest


def _eos_id(tok: BaseTokenizer, eos: str | bytes | int | None) -> int:
    if eos is None:
        found = tok.eos_id
    else:
        found = tok.token_to_id(eos) if isinstance(eos, (str, bytes)) else whole_number(eos, "eos", 0)
    if found is None and eos is None:
        choices = ", ".join(list(tok.special_tokens)[:5])
        hint = f" (its special tokens include {choices})" if choices else ""
        raise ArgumentError(f"the tokenizer has no end-of-text token; name one with --eos{hint}")
    if found is None or tok.id_to_token(found) is None:
        raise ArgumentError(f"the end-of-text token {eos!r} is not in the vocabulary")
    return found


def _planned(job: Job, corpus: Corpus, sections: list[Corpus]) -> Manifest:
    division = [[(source.start, source.stop) for source in section.sources] for section in sections]
    return Manifest(
        tokenizer=sha256(job.tokenizer.to_bytes()).hexdigest(),
        vocab_size=job.tokenizer.vocab_size,
        options={
            "format": job.layout.name,
            "dtype": job.layout.dtype,
            "shard_tokens": job.shard_tokens,
            "eos_id": job.eos_id,
            "add_special_tokens": job.add_special_tokens,
            "field": corpus.field,
            "separator": corpus.separator,
            "skip_bad": corpus.skip_bad,
        },
        inputs=[Input(_printable(s.location), s.size, s.version, s.format) for s in corpus.sources],
        plan=new_checksum(repr(division).encode()).hexdigest(),
        sections=[None] * len(sections),
    )


def _printable(path: str) -> str:
    """Without a URL's password and query, which may sign it: manifests travel with their shards."""
    return public_name(path).encode(errors="backslashreplace").decode()


def _positions(manifest: Manifest) -> list[int]:
    """Where each section starts, in tokens, as far as sections have been counted."""
    counted = takewhile(lambda counts: counts is not None, manifest.sections)
    return [0, *accumulate(counts.tokens for counts in counted if counts)]


def _run_here(job: Job, sections: list[Corpus], ledger: Ledger, threads: int, progress: bool) -> None:
    """One task, from the first missing shard to the end."""
    if threads * DEFAULT_CACHE_BYTES > CACHE_BYTES:
        job = job._replace(
            tokenizer=BaseTokenizer(job.tokenizer._compiled, cache_bytes=CACHE_BYTES // threads)
        )
    shard = ledger.tokens_written() // job.shard_tokens
    positions = _positions(ledger.manifest)
    first = bisect_right(positions, shard * job.shard_tokens) - 1
    finished = frozenset(shard.number for shard in ledger.manifest.shards)
    task = Task(sections[first:], first, positions[first], range(shard, EVERY_LATER_SHARD), finished)
    with Bar("tokenizing", _size(sections), progress, done=_size(sections[:first]) or 0) as bar:

        def report(news: Report) -> None:
            if isinstance(news, int):
                bar.advance(news)
            else:
                ledger.record(news)

        run_task(job, task, threads, report)


def _run_on_cluster(
    job: Job, corpus: Corpus, sections: list[Corpus], ledger: Ledger, cluster: Any, progress: bool
) -> None:
    """Counts each section's tokens, which tells where each shard starts; then writes the shards."""
    from pybpe._corpus.cluster import connect, map_on_cluster

    def run(label: str, tasks: list[Task]) -> None:
        with Bar(label, _size([task.sections[0] for task in tasks]), progress) as bar:
            for task, reports in map_on_cluster(client, run_on_worker, job, tasks):
                for report in reports:
                    ledger.record(report)
                bar.advance(task.sections[0].size or 0)

    with connect(cluster, corpus) as client:
        known = ledger.manifest.sections
        run("counting", [Task([section], i) for i, section in enumerate(sections) if known[i] is None])
        run("writing", _writing_tasks(job, sections, ledger.manifest))


def _writing_tasks(job: Job, sections: list[Corpus], manifest: Manifest) -> list[Task]:
    """A task for each section in which a missing shard starts. It reads on until its shards are full."""
    positions = _positions(manifest)
    documents = [counts.documents if counts else 0 for counts in manifest.sections]
    finished = {shard.number for shard in manifest.shards}
    tasks = []
    for first in range(len(sections)):
        shards = range(-(-positions[first] // job.shard_tokens), -(-positions[first + 1] // job.shard_tokens))
        if not finished.issuperset(shards):
            # The last shard may wait for a document to end, which the next one's start shows.
            last = bisect_right(positions, shards.stop * job.shard_tokens)
            while last < len(sections) and not documents[last]:
                last += 1
            done = frozenset(finished.intersection(shards))
            tasks.append(Task(sections[first : last + 1], first, positions[first], shards, done))
    return tasks


def _size(sections: list[Corpus]) -> int | None:
    sizes = [section.size for section in sections]
    return None if None in sizes else sum(filter(None, sizes))
