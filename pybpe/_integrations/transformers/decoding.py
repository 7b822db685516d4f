"""What transformers' `_decode` does, with pybpe in the place of the backend's `decode`."""

from __future__ import annotations

from typing import Any

from transformers.tokenization_utils_tokenizers import TokenizersBackend

from pybpe._integrations.transformers import Declined
from pybpe._integrations.transformers.link import Pipeline
from pybpe._integrations.transformers.scanning import ids_to_decode

original_decode = TokenizersBackend._decode


def decode(
    owner: Any,
    backend: Any,
    pipeline: Pipeline,
    /,
    token_ids: Any,
    skip_special_tokens: bool = False,
    clean_up_tokenization_spaces: bool | None = None,
    **others: Any,
) -> str:
    engine = pipeline.engine
    if pipeline.id_kinds is None:
        raise Declined(engine.decoder_refusal)
    if type(skip_special_tokens) is not bool:
        raise Declined("an option that should be a bool")
    ids = ids_to_decode(
        [token_ids] if type(token_ids) is int else token_ids, pipeline.id_kinds, skip_special_tokens
    )
    if ids is None:
        raise Declined("something that is not a list of ids, or an added token that tokenizers decodes oddly")
    try:
        text = engine.tokenizer.decode(
            ids, errors="strict" if engine.falls_back_to_bytes else "replace", unknown="skip"
        )
    except UnicodeDecodeError:
        raise Declined("byte tokens that are not UTF-8") from None

    if clean_up_tokenization_spaces is None:
        clean_up_tokenization_spaces = owner.clean_up_tokenization_spaces
    if not clean_up_tokenization_spaces:
        return text
    is_forced = owner.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
    if is_forced or type(backend.model).__name__ != "BPE":
        return str(owner.clean_up_tokenization(text))
    # This is only for its warning that BPE is not cleaned up.
    original_decode(owner, [], clean_up_tokenization_spaces=True)
    return text
