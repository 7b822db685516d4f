"""Switches pybpe on and off under transformers, and tells what it did."""

from __future__ import annotations

import re
import sys
import warnings
import weakref
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pybpe._integrations.transformers import Declined
from pybpe._support.extras import needs_extra
from pybpe.errors import ArgumentTypeError

Tokenizer = TypeVar("Tokenizer")

# The replacements mirror private code, so they are used only with the releases whose code was compared.
_SUPPORTED = {"transformers": ((5, 16), (5, 27)), "tokenizers": ((0, 23), (0, 23))}
_METHODS = "pybpe._integrations.transformers.methods"

_marks: weakref.WeakSet[Mark] = weakref.WeakSet()


@dataclass(frozen=True)
class TransformersStatus:
    """What pybpe does for one transformers tokenizer.

    Attributes:
        active: Whether pybpe serves the tokenizer as it is now.
        reason: Why not, or `None`.
        calls: How many calls to encode or decode pybpe has served.
        fallbacks: How many went to the original code, for each reason.
    """

    active: bool
    reason: str | None = None
    calls: int = 0
    fallbacks: dict[str, int] = field(default_factory=dict)


class Mark:
    """Marks a tokenizer as accelerated. Unpickling one sets up the process that it arrives in."""

    def __init__(self) -> None:
        _marks.add(self)
        _install(stacklevel=4)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mark, ()


def _version_refusal() -> str | None:
    with needs_extra("transformers", "working with transformers"):
        import tokenizers
        import transformers

    for package in transformers, tokenizers:
        first, last = _SUPPORTED[package.__name__]
        if not first <= tuple(map(int, re.findall(r"\d+", package.__version__)[:2])) <= last:
            known = " to ".join(dict.fromkeys(f"{major}.{minor}" for major, minor in (first, last)))
            return f"pybpe supports {package.__name__} {known}, and this is {package.__version__}"
    return None


def _install(stacklevel: int) -> bool:
    if refusal := _version_refusal():
        warnings.warn(f"{refusal}, so nothing was changed", RuntimeWarning, stacklevel)
        return False
    from pybpe._integrations.transformers import methods

    methods.install()
    return True


def check_tokenizer(tokenizer: object) -> None:
    with needs_extra("transformers", "working with transformers"):
        from transformers import PreTrainedTokenizerBase

    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        hint = "; pass its .tokenizer" if hasattr(tokenizer, "tokenizer") else ""
        raise ArgumentTypeError(f"expected a transformers tokenizer, not {type(tokenizer).__name__}{hint}")


def patch_transformers() -> bool:
    """Makes every transformers tokenizer of this process encode and decode with pybpe.

    That includes those that are loaded already. Results stay the same. It gives `True`, unless pybpe does not
    support the installed version of transformers: then it warns, changes nothing and gives `False`.

    Raises:
        MissingExtraError: transformers is not installed.

    Example:
        >>> pybpe.patch_transformers()
        True
        >>> pybpe.unpatch_transformers()
    """
    if not _install(stacklevel=3):
        return False
    from pybpe._integrations.transformers import methods

    methods.everywhere = True
    return True


def unpatch_transformers() -> None:
    """Undoes `patch_transformers`. Tokenizers that were given to `accelerate` stay accelerated.

    Example:
        >>> pybpe.unpatch_transformers()
    """
    if _METHODS in sys.modules:
        from pybpe._integrations.transformers import methods

        methods.everywhere = False
        if not _marks:
            methods.uninstall()


def accelerate(tokenizer: Tokenizer) -> Tokenizer:
    """Makes one transformers tokenizer, and its copies and pickles, encode and decode with pybpe.

    Gives the same object back. If pybpe does not support the installed version of transformers, it warns and
    changes nothing.

    Args:
        tokenizer: A tokenizer from transformers.

    Raises:
        ArgumentTypeError: It is something else.

    Example:
        >>> from transformers import AutoTokenizer
        >>> tokenizer = pybpe.accelerate(AutoTokenizer.from_pretrained("openai-community/gpt2"))
        >>> tokenizer("Hello, world!")
        {'input_ids': [15496, 11, 995, 0], 'attention_mask': [1, 1, 1, 1]}
    """
    check_tokenizer(tokenizer)
    if _install(stacklevel=3):
        from pybpe._integrations.transformers import methods

        vars(tokenizer).setdefault(methods.MARK, Mark())
        transformers_status(tokenizer)  # builds the engine now, so that forked workers share it
    return tokenizer


def transformers_status(tokenizer: object) -> TransformersStatus:
    """Tells whether pybpe serves a transformers tokenizer, and which calls went to the original code and why.

    Args:
        tokenizer: A tokenizer from transformers.

    Raises:
        ArgumentTypeError: It is something else.

    Example:
        >>> tokenizer = gpt2.as_transformers()
        >>> ids = tokenizer.encode("Hello, world!")
        >>> pybpe.transformers_status(tokenizer)
        TransformersStatus(active=True, reason=None, calls=1, fallbacks={})
    """
    check_tokenizer(tokenizer)
    if refusal := _version_refusal():
        return TransformersStatus(False, refusal)
    from transformers import TokenizersBackend

    from pybpe._integrations.transformers import methods
    from pybpe._integrations.transformers.link import link_of

    backend = getattr(tokenizer, "_tokenizer", None)
    if not isinstance(tokenizer, TokenizersBackend) or (link := link_of(backend)) is None:
        return TransformersStatus(False, f"{type(tokenizer).__name__} is not built on the tokenizers library")
    try:
        if not methods.is_served(tokenizer):
            raise Declined("neither patch_transformers nor accelerate is in effect")
        link.pipeline(backend)
        if type(tokenizer)._encode_plus is not TokenizersBackend._encode_plus and not link.calls:
            raise Declined(
                f"{type(tokenizer).__name__} has its own encoding code, which has not called pybpe"
            )
    except Declined as declined:
        refusal = str(declined)
    return TransformersStatus(refusal is None, refusal, link.calls, dict(link.fallbacks))
