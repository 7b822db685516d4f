"""Counts words on a Dask cluster. Sums do not depend on order, so the vocabulary is one machine's."""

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
    corpus: Corpus,
    times: int,
    cluster: Any,
    report: Callable[[int], object] | None,
) -> None:
    done = 0
    with connect(cluster, corpus) as client:
        sections = plan_sections(corpus, raw.find_seam)
        for section, (words, skipped) in map_on_cluster(client, _count_section, pipeline, sections):
            raw.add_words(*words, times)
            corpus.skips.add(skipped)
            done += section.size or 0
            if report:
                report(done)
    corpus.finish()


def _count_section(pipeline: Spec, section: Corpus) -> tuple[tuple[bytes, bytes, bytes], Skipped]:
    raw = RawTrainer(BaseTokenizer(pipeline), 1)
    count_corpus(raw, section, 1)
    return raw.words(), section.skips
