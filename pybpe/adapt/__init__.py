"""Edits of an existing vocabulary. Each returns a new tokenizer and leaves the old one as it is."""

from pybpe.adapt.adding import with_tokens
from pybpe.adapt.extending import extend
from pybpe.adapt.pruning import prune
from pybpe.adapt.sources import source_ids

__all__ = ["extend", "prune", "source_ids", "with_tokens"]
