"""Runs transformers' tokenizers on pybpe, with results equal to their own.

A tokenizer keeps its class and its backend, the `tokenizers.Tokenizer` that transformers wraps. Only a few
methods are replaced, and each hands what pybpe cannot reproduce to the original by raising `Declined`.

patching     the public functions, which put the replacements in place
methods      the replacements
request      one call's texts and settings, and the rows of tokens that they make
results      the parts of a BatchEncoding that are worked out when first asked for
link         keeps each backend's engine up to date, with the help of `changes`
engine       a backend's pipeline as a pybpe tokenizer, less the post-processor
layout       where a post-processor puts its tokens
"""


class Declined(Exception):
    """pybpe cannot promise the original's result. The message is the reason that users are given."""
