"""The figures of docs/training.md, each beside the tool that it is compared with.

python -m asv_bench.compare.trainers [superbpe] [parity] [unigram] [sampling]
"""

from __future__ import annotations

import io
import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import sentencepiece
import tokenizers

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Tokenizer
from pybpe.spec._token_text import to_alphabet

Result = TypeVar("Result")


def timed(work: Callable[[], Result], runs: int = 1) -> tuple[float, Result]:
    """The least time that a run took, and a result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def parted(texts: list[str]) -> tuple[list[str], list[str]]:
    """The texts to train on, and every tenth, which is held out."""
    return [text for index, text in enumerate(texts) if index % 10], texts[::10]


def lines_of(texts: list[str]) -> list[str]:
    """SentencePiece reads lines, and skips long ones."""
    return [line for text in texts for line in text.splitlines() if 0 < len(line) < 1000]


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def superbpe() -> None:
    texts, held_out = parted(documents("english"))
    for size in (8000, 32_000):
        plain = sum(Tokenizer.train(texts, vocab_size=size).count_batch(held_out))
        seconds, tok = timed(partial(Tokenizer.train, texts, vocab_size=size, model="superbpe"), 2)
        saving, corpus = 1 - sum(tok.count_batch(held_out)) / plain, megabytes(texts)
        print(
            f"superbpe, {size:,} ids, {corpus:.0f} MB: {saving:.1%} fewer tokens, {corpus / seconds:.0f} MB/s"
        )


def parity() -> None:
    parts = [parted(documents(name, 3_000_000)) for name in ("english", "cjk", "multilingual", "code")]
    texts, devs = [text for text, _ in parts], [["".join(dev)[:20_000]] for _, dev in parts]
    for name, dev_texts, ratios in (("dev texts", devs, None), ("ratios", None, [1.0] * len(texts))):
        options: dict[str, Any] = {"dev_texts": dev_texts, "ratios": ratios, "split": "gpt2"}
        ours, tok = timed(
            partial(Tokenizer.train, texts, model="parity-bpe", max_merges=16_000, **options), 2
        )
        peer = tokenizers.Tokenizer(tokenizers.models.BPE())
        peer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = tokenizers.trainers.ParityBpeTrainer(num_merges=16_000, show_progress=False)
        theirs, _ = timed(partial(trainer.train_from_iterator, peer, texts, dev_texts, ratios))
        merges = json.loads(peer.to_str())["model"]["merges"]
        verdict = "the same" if merges == [list(map(to_alphabet, pair)) for pair in tok.merges] else "OTHER"
        print(
            f"parity, {name}: {ours:.2f} s, tokenizers {theirs:.2f} s, {theirs / ours:.1f}x, {verdict} merges"
        )


def unigram() -> None:
    draw = random.Random(0)
    corpora = {name: documents(name, 4_000_000) for name in ("english", "code", "cjk")}
    corpora["dna"] = ["".join(draw.choices("ACGT", k=500)) for _ in range(2000)]
    for name, corpus in corpora.items():
        texts, held_out = map(lines_of, parted(corpus))
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=8000,
            byte_fallback=True,  # this and the next three make it lose nothing, as pybpe's does
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            allow_whitespace_only_pieces=True,
        )
        peer = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        ours = sum(Tokenizer.train(texts, model="unigram", vocab_size=8000).count_batch(held_out))
        print(f"unigram, {name}: {1 - ours / sum(map(len, peer.encode(held_out))):.1%} fewer tokens")


def sampling() -> None:
    for file, corpus in (("t5.model", "english"), ("xlmr.model", "multilingual"), ("xlmr.model", "cjk")):
        path, lines = str(vocabulary(file)), lines_of(documents(corpus, 200_000))
        tok, peer = Tokenizer.from_file(path), sentencepiece.SentencePieceProcessor(path)
        sample = partial(peer.encode, enable_sampling=True, alpha=0.1)
        jobs = {
            "of all": (partial(tok.encode, alpha=0.1), partial(sample, nbest_size=-1)),
            "of the 64 best": (partial(tok.encode, alpha=0.1, nbest_size=64), partial(sample, nbest_size=64)),
            "listing the 8 best": (partial(tok.encode_nbest, n=8), partial(peer.nbest_encode, nbest_size=8)),
        }
        for name, calls in jobs.items():
            ours, theirs = (timed(partial(for_each, call, lines), 3)[0] for call in calls)
            print(f"sampling {name}, {corpus}: {megabytes(lines) / ours:.1f} MB/s, {theirs / ours:.1f}x")


def for_each(call: Callable[[str], object], lines: list[str]) -> None:
    for line in lines:
        call(line)


if __name__ == "__main__":
    sentencepiece.set_min_log_level(2)
    comparisons = {compare.__name__: compare for compare in (superbpe, parity, unigram, sampling)}
    for chosen in sys.argv[1:] or comparisons:
        comparisons[chosen]()
