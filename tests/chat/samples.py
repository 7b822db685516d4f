"""Messages, and a small tokenizer that is quick to give any markers."""

from functools import cache

import tokenizers
from transformers import PreTrainedTokenizerFast

from pybpe import Tokenizer

TURNS = "{% for m in messages %}<|im_start|>{{ m.role }} {{ m.content }}<|im_end|>{% endfor %}"


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def learned(tok, tokens):
    """The text of each stretch of tokens that the assistant mask marks."""
    stretches, before = [], 0
    for id, marked in zip(tokens, tokens.assistant_mask, strict=True):
        if marked and not before:
            stretches.append([])
        if marked:
            stretches[-1].append(id)
        before = marked
    return tok.decode_batch(stretches)


def reference_with(special=("<|im_start|>", "<|im_end|>"), added=(), **settings):
    """A transformers tokenizer with a token for each byte, and no merges."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({text: id for id, text in enumerate(alphabet)}, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    backend.add_special_tokens(list(special))
    backend.add_tokens(list(added))
    return PreTrainedTokenizerFast(tokenizer_object=backend, **settings)


@cache
def small(special=("<|im_start|>", "<|im_end|>"), added=(), **settings):
    return Tokenizer.from_transformers(reference_with(special, added, **settings))
