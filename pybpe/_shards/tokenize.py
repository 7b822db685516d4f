"""tokenize_corpus: files in, token shards out."""

from __future__ import annotations

import os
import warnings
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from pybpe._base import BaseTokenizer, a_tokenizer
from pybpe._core import whole_number
from pybpe._corpus.documents import Corpus, refuse_unused_separator
from pybpe._corpus.plan import plan_sections
from pybpe._corpus.threads import thread_count
from pybpe._shards.folder import Folder, new_checksum
from pybpe._shards.layouts import Layout, Packing, choose_layout
from pybpe._shards.ledger import open_ledger
from pybpe._shards.manifest import Input, Manifest, Validation, storable
from pybpe._shards.running import run_here, run_on_cluster
from pybpe._shards.task import Job
from pybpe._shards.validation import checked_share
from pybpe._shards.writer import Output
from pybpe._support.urls import public_name
from pybpe.errors import ArgumentError
from pybpe.spec import FIRST_TEXT

if TYPE_CHECKING:
    from pybpe._corpus.documents import Files

DEFAULT_SHARD_TOKENS = 100_000_000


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
    validation: float | None = None,
    field: str | None = None,
    separator: str | None = None,
    input_format: str | None = None,
    skip_bad: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Manifest:
    """Encodes a corpus into shards for training. The same call resumes a job that was stopped.

    Args:
        tok: The tokenizer.
        files: Files, folders, patterns or fsspec URLs; one, or several.
        out: The folder for the shards, as a path or a URL.
        format: "raw" for nanoGPT, "llmc" for llm.c or "megatron" for Megatron-LM.
        shard_tokens: How many tokens go into a shard.
        dtype: "uint16" or "uint32". By default it is uint16, if the ids fit.
        eos: The token that separates documents, or its id. By default it is the tokenizer's own.
        add_special_tokens: Also adds the tokens of the post-processor, such as `<s>`.
        validation: The share of the documents to hold out, in the subfolder `validation`.
        field: The field or column that holds the documents. By default it is "text".
        separator: Splits text files into documents.
        input_format: "text", "jsonl", "csv", "tsv", "plain-tsv", "parquet" or "bytes". By default
            each file's name tells.
        skip_bad: Leaves out and counts bad records, instead of stopping at the first.
        overwrite: Replaces an earlier job's shards, once the first new shard is ready.
        threads: How many threads to use. The shards do not depend on it. It is refused with `cluster`.
        cluster: The address of a Dask scheduler, or a client, to run the job on.
        progress: Shows a progress bar.

    Returns:
        The manifest, which has the counts `tokens`, `documents` and `skipped`, and lists the
        `inputs`, the files that were `left_out`, and the `shards`.

    Raises:
        ArgumentError: An option is wrong, or the folder holds the shards of a different job.
        DataError: An input is damaged, is not text, or changed during the job.
        FileError: A file cannot be read or written, or another job is writing to the folder.

    Example:
        `pybpe.tokenize_corpus(tok, "data/*.jsonl.gz", "shards", validation=0.001)`
    """
    layout = choose_layout(format, dtype, a_tokenizer(tok, "tok").vocab_size)
    shard_tokens = whole_number(shard_tokens, "shard_tokens", 1)
    if shard_tokens > layout.max_shard_tokens:
        raise ArgumentError(f"a shard may have {layout.max_shard_tokens:,} tokens, not {shard_tokens:,}")
    if threads is not None and cluster is not None:
        raise ArgumentError("on a cluster, Dask's workers decide the number of threads; leave out --threads")
    threads = thread_count(threads)
    packing = _packing(tok, layout, _eos_id(tok, eos), bool(add_special_tokens))
    folder = Folder(out)
    job = Job(
        tok,
        bool(add_special_tokens),
        packing,
        checked_share(validation),
        Output(folder, layout, shard_tokens),
    )
    reading: dict[str, Any] = {"field": field, "separator": separator, "input_format": input_format}
    corpus = Corpus(files=files, skip_bad=skip_bad, is_output=folder.holds_output, **reading)
    refuse_unused_separator(corpus)
    # A document's start decides whether it is held out, so then no section may begin inside one.
    sections = plan_sections(corpus, None if job.validation else tok._compiled.find_seam)
    with open_ledger(folder, _planned(job, corpus, sections), overwrite) as ledger:
        if not ledger.manifest.complete:
            job = job._replace(output=job.output._replace(replaceable=frozenset(ledger.manifest.stale)))
            if cluster is None:
                run_here(job, sections, ledger, threads, progress)
            else:
                from pybpe._corpus.cluster import connect

                with connect(cluster, corpus) as client:
                    run_on_cluster(job, sections, ledger, client, progress)
            corpus.skips.files = ledger.skipped_files
            corpus.finish()
            ledger.finish(layout)
    _warn_of_small_shards(ledger.manifest, job.output)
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


def _packing(tok: BaseTokenizer, layout: Layout, eos_id: int, add_special_tokens: bool) -> Packing:
    """A document gets one end-of-text token, even if the post-processor adds it too."""
    template = [id for id, _ in tok.spec().single_template] if add_special_tokens else []
    template = template or [FIRST_TEXT]
    kept = [place for place, id in enumerate(template) if id != eos_id]
    if eos_id in template[kept[0] : kept[-1]]:
        raise ArgumentError(
            f"the tokenizer puts {tok.id_to_token(eos_id)!r} inside each document, so it cannot also "
            "separate them; name another token with --eos, or leave out --template"
        )
    return Packing(eos_id, layout.eos_first, layout.width, kept[0], len(template) - 1 - kept[-1])


def _planned(job: Job, corpus: Corpus, sections: list[Corpus]) -> Manifest:
    division = [[(source.start, source.stop) for source in section.sources] for section in sections]
    manifest = Manifest(
        tokenizer=sha256(job.tokenizer.to_bytes()).hexdigest(),
        vocab_size=job.tokenizer.vocab_size,
        options={
            "format": job.output.layout.name,
            "dtype": job.output.layout.dtype,
            "shard_tokens": job.output.shard_tokens,
            "eos_id": job.packing.eos_id,
            "add_special_tokens": job.add_special_tokens,
            "eos_in_template": bool(job.packing.drop_first or job.packing.drop_last) or None,
            "validation": job.validation,
            "field": corpus.field,
            "separator": corpus.separator,
            "skip_bad": corpus.skip_bad,
        },
        inputs=[
            Input(storable(public_name(s.location)), s.size, s.version, s.format) for s in corpus.sources
        ],
        plan=new_checksum(repr(division).encode()).hexdigest(),
        sections=[None] * len(sections),
        validation=Validation() if job.validation else None,
    )
    manifest.leave_out(corpus.left_out)
    return manifest


def _warn_of_small_shards(manifest: Manifest, output: Output) -> None:
    for prefix, split in manifest.splits().items():
        if not split.shards:
            warnings.warn("no document was held out; ask for a larger share for validation", stacklevel=3)
        elif (last := split.shards[-1]).tokens <= output.layout.usual_batch_tokens:
            name = output.folder.describe(prefix + next(iter(last.checksums)))
            warnings.warn(
                f"{name} has only {last.tokens:,} tokens, and llm.c aborts on a shard that has no more than "
                "one batch (processes x B x T); use a smaller batch, or move this shard away",
                stacklevel=3,
            )
