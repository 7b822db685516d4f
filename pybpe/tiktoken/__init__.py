"""A stand-in for the tiktoken package: `from pybpe import tiktoken`, or `pybpe.patch_tiktoken()`."""

import sys
import warnings

from pybpe.tiktoken import core, load, model, registry
from pybpe.tiktoken.core import Encoding
from pybpe.tiktoken.model import encoding_for_model, encoding_name_for_model
from pybpe.tiktoken.registry import get_encoding, list_encoding_names

__all__ = ["Encoding", "encoding_for_model", "encoding_name_for_model", "get_encoding", "list_encoding_names"]
__version__ = "0.14.0"  # the release of tiktoken that this stands in for


def patch_tiktoken() -> None:
    """Makes `import tiktoken` give pybpe's stand-in, whether or not tiktoken is installed.

    Call it before you import the libraries that use tiktoken. It warns if one has imported tiktoken already,
    since that library keeps what it imported.
    """
    stand_in = sys.modules[__name__]
    if sys.modules.get("tiktoken") not in (None, stand_in):
        message = "the modules that have imported tiktoken already will keep it; call patch_tiktoken() first"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    sys.modules["tiktoken"] = stand_in
    for module in core, load, model, registry:
        sys.modules[module.__name__.removeprefix("pybpe.")] = module
