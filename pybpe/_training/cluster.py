"""Counts words on a Dask cluster. The sums are one machine's, unless words have to be dropped."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pybpe._base import BaseTokenizer
from pybpe._core import RawTrainer
from pybpe._corpus.cluster import connect, map_on_cluster
from pybpe._corpus.documents import Corpus
from pybpe._corpus.plan import plan_sections
from pybpe._corpus.skipping import Skipped
from pybpe._training.counting import count_corpus
from pybpe.spec import Spec


def count_on_cluster(
    raw: RawTrainer,
    pipeline: Spec,
    counting_bytes: int,
    corpus: Corpus,
    times: int,
    cluster: Any,
    report: Callable[[int], object] | None,
) -> int:
    """Returns how many words the workers dropped."""
    done = dropped = 0
    with connect(cluster, corpus) as client:
        sections = plan_sections(corpus, raw.find_seam)
        # In order, so that the same words are dropped however many workers there are.
        results = map_on_cluster(client, _count_section, (pipeline, counting_bytes), sections, in_order=True)
        for section, (words, dropped_there, skipped) in results:
            dropped += dropped_there
            raw.add_words(*words, times)
            corpus.skips.add(skipped)
            done += section.size or 0
            if report:
                report(done)
    corpus.finish()
    return dropped


def _count_section(
    settings: tuple[Spec, int], section: Corpus
) -> tuple[tuple[bytes, bytes, bytes], int, Skipped]:
    pipeline, counting_bytes = settings
    raw = RawTrainer(BaseTokenizer(pipeline), 1, counting_bytes)
    count_corpus(raw, section, 1)
    return raw.words(), raw.dropped, section.skips
