"""A fast, exact subword tokenizer. Start from `Tokenizer`."""

from pybpe import _core, spec
from pybpe._chat.trusted import Trusted
from pybpe._core import Array, DecodeStream, TokenBatch, Tokens
from pybpe._streaming import EncodeStream
from pybpe.errors import Error
from pybpe.tokenizer import Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe import tiktoken, training
    from pybpe._analysis import analyze
    from pybpe._chunking import Chunk
    from pybpe._integrations.transformers.patching import (
        accelerate,
        patch_transformers,
        transformers_status,
        unpatch_transformers,
    )
    from pybpe._shards.reader import Shards
    from pybpe._shards.tokenize import tokenize_corpus
    from pybpe.tiktoken import patch_tiktoken

__version__ = "0.1.0"
__all__ = [
    "Array",
    "Chunk",
    "DecodeStream",
    "EncodeStream",
    "Error",
    "Shards",
    "TokenBatch",
    "Tokenizer",
    "Tokens",
    "Trusted",
    "accelerate",
    "analyze",
    "get_include",
    "patch_tiktoken",
    "patch_transformers",
    "spec",
    "tiktoken",
    "tokenize_corpus",
    "training",
    "transformers_status",
    "unpatch_transformers",
]


def get_include() -> str:
    """Gives the folder that holds `pybpe.h`, for building C or Cython code against the library.

    Example:
        >>> "pybpe.h" in os.listdir(pybpe.get_include())
        True
    """
    from pathlib import Path

    return str(Path(__file__).with_name("include"))


def _restore_tokenizer(data: bytes, cache_bytes: int | None) -> Tokenizer:
    return Tokenizer.from_bytes(data, cache_bytes=cache_bytes)


# The pickles that version 0.1 stored look for this function in _core, which cannot import the public class.
vars(_core)["_restore_tokenizer"] = _restore_tokenizer

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """These names need numpy or other slow imports, so each is imported when it is first used."""
        match name:
            case "Chunk":
                from pybpe._chunking import Chunk as value
            case "Shards":
                from pybpe._shards.reader import Shards as value
            case "analyze":
                from pybpe._analysis import analyze as value
            case "patch_tiktoken":
                from pybpe.tiktoken import patch_tiktoken as value
            case "tiktoken":
                import pybpe.tiktoken as value
            case "tokenize_corpus":
                from pybpe._shards.tokenize import tokenize_corpus as value
            case "training":
                import pybpe.training as value
            case "accelerate" | "patch_transformers" | "transformers_status" | "unpatch_transformers":
                from pybpe._integrations.transformers import patching

                value = getattr(patching, name)
            case _:
                raise AttributeError(f"module 'pybpe' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
