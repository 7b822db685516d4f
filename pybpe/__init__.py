"""A fast, exact subword tokenizer. Start from `Tokenizer`."""

from pybpe.errors import Error as Error

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._core import Array as Array
    from pybpe._core import DecodeStream as DecodeStream
    from pybpe._core import TokenBatch as TokenBatch
    from pybpe._core import Tokenizer as Tokenizer
    from pybpe._core import Tokens as Tokens
    from pybpe.analysis import analyze as analyze
    from pybpe.budget import Chunk as Chunk
    from pybpe.corpus.shards import Shards as Shards
    from pybpe.corpus.tokenize import tokenize_corpus as tokenize_corpus
    from pybpe.prompts import Trusted as Trusted

# Each name's module is imported when the name is first used, so that `import pybpe` is instant.
_HOMES = {
    "Array": "pybpe._core",
    "Chunk": "pybpe.budget",
    "DecodeStream": "pybpe._core",
    "Shards": "pybpe.corpus.shards",
    "TokenBatch": "pybpe._core",
    "Tokenizer": "pybpe._core",
    "Tokens": "pybpe._core",
    "Trusted": "pybpe.prompts",
    "analyze": "pybpe.analysis",
    "tokenize_corpus": "pybpe.corpus.tokenize",
}

__all__ = ["Error", "get_include", *_HOMES]


def get_include() -> str:
    """The folder that holds pybpe.h, for building C or Cython code against the library."""
    from pathlib import Path

    return str(Path(__file__).with_name("include"))


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("adapt", "spec", "tiktoken", "training"):
            return __import__(f"pybpe.{name}", fromlist=[name])
        if name not in _HOMES:
            raise AttributeError(f"module 'pybpe' has no attribute {name!r}")
        globals()[name] = value = getattr(__import__(_HOMES[name], fromlist=[name]), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
