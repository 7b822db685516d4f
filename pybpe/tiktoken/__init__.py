"""A stand-in for the tiktoken package: `from pybpe import tiktoken`."""

from pybpe.tiktoken.core import Encoding, get_encoding, list_encoding_names
from pybpe.tiktoken.model import encoding_for_model, encoding_name_for_model

__all__ = ["Encoding", "encoding_for_model", "encoding_name_for_model", "get_encoding", "list_encoding_names"]
