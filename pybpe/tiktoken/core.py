"""tiktoken's Encoding on a Tokenizer, with tiktoken's defaults, return types and kinds of error."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from pybpe._base import BaseTokenizer
from pybpe._core import Tokens, usable_cores
from pybpe._formats.tiktoken import RANK_FLAGS
from pybpe.errors import ArgumentError, ArgumentTypeError, DataError, Error, UnknownIdError, UnsupportedError
from pybpe.spec import Model, Spec, Split, TokenFlag
from pybpe.spec._patterns import tiktoken_pattern
from pybpe.spec._special_tokens import add_specials, is_letter
from pybpe.spec._tokens import place, utf8
from pybpe.tiktoken import _published
from pybpe.tiktoken._unstable import encode_piece, split_unstable, stable_count

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

Allowed = Literal["all"] | Set[str]
Disallowed = Literal["all"] | Collection[str]
_State = str | tuple[str, BaseTokenizer, bytes]  # with the bytes that have no rank

_NONE: Set[str] = frozenset()
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class NotFoundError(Error, KeyError):
    """An unknown token or model."""


class NotAnIdError(Error, OverflowError):
    """A number that is negative, or too large for 32 bits."""


class Encoding:
    """Each method is documented by tiktoken. `tokenizer` is the pybpe Tokenizer underneath."""

    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        spec = Spec(Model.BPE, RANK_FLAGS)
        for token, rank in mergeable_ranks.items():
            place(spec, rank, token)
            del spec.token_flags[rank]  # it is not hidden from the model
        for text, id in special_tokens.items():
            # A single byte is the one special token that the model still sees.
            if len(token := utf8(text)) > 1 and mergeable_ranks.get(token) == id:
                raise UnsupportedError(
                    f"the special token {text!r} is also in mergeable_ranks with the id {id}, but ordinary "
                    "text never gives a special token here; take it out of one, or give it another id"
                )
        add_specials(spec, _without_aliases(special_tokens))
        spec.splitters = [tiktoken_pattern(pat_str)]
        sizes = {len(mergeable_ranks) + len(special_tokens), len(spec.tokens)}
        if explicit_n_vocab and sizes != {explicit_n_vocab}:
            raise AssertionError(f"the ranks and special tokens do not fill {explicit_n_vocab} ids")
        missing = bytes(byte for byte in range(256) if bytes([byte]) not in mergeable_ranks)
        self.__setstate__((name, BaseTokenizer(spec), missing))

    @classmethod
    def from_tokenizer(cls, tokenizer: BaseTokenizer, name: str | None = None) -> Encoding:
        encoding = cls.__new__(cls)
        encoding.__setstate__((name or tokenizer.name or "unnamed", tokenizer))
        return encoding

    def __getstate__(self) -> _State:
        if _published.loaded.get(self.name) is self.tokenizer:
            return self.name
        return self.name, self.tokenizer, self._missing_bytes

    def __setstate__(self, state: _State | tuple[str, BaseTokenizer] | dict[str, Any]) -> None:
        if isinstance(state, dict):  # as tiktoken itself pickles an encoding
            Encoding.__init__(self, **state)
            return
        self.name: str = state if isinstance(state, str) else state[0]
        self.tokenizer: BaseTokenizer = _published.tokenizer_of(state) if isinstance(state, str) else state[1]
        self.max_token_value = self.tokenizer.vocab_size - 1
        self._special_tokens = self.tokenizer.special_tokens
        self._specials = frozenset(self._special_tokens)
        self._special_token_values = frozenset(self._special_tokens.values())
        self._special_start = os.path.commonprefix(list(self._specials))
        self._missing_bytes = state[2] if isinstance(state, tuple) and len(state) == 3 else b""
        self._encode = (
            _refusing(self.tokenizer, self._missing_bytes) if self._missing_bytes else self.tokenizer.encode
        )

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    # ---- Encoding

    def _checked(self, text: str, allowed: Allowed, disallowed: Disallowed) -> Iterable[str]:
        """Refuses `text` if it holds a disallowed token. Returns the special tokens to look for."""
        if not isinstance(text, str):
            raise _not_text(text)
        if allowed is not _NONE:
            _check_allowed(allowed)
        if disallowed == "all":
            # Few texts hold even the first character of a special token, which is quick to find.
            if allowed == "all" or self._special_start[:1] not in text or self._special_start not in text:
                return "all" if allowed == "all" else ()
            disallowed = self._specials.difference(allowed)
        if disallowed and (found := _finder(frozenset(disallowed)).search(text)):
            raise_disallowed_special_token(found[0])
        return self._known(allowed)

    def _known(self, allowed: Allowed) -> Iterable[str]:
        return "all" if allowed == "all" else self._specials.intersection(allowed) or ()

    def encode_ordinary(self, text: str) -> list[int]:
        if not isinstance(text, str):
            raise _not_text(text)
        return self._encode(text, add_special_tokens=False).tolist()

    def encode(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> list[int]:
        allowed = self._checked(text, allowed_special, disallowed_special)
        return self._encode(text, add_special_tokens=False, allowed_special=allowed).tolist()

    def _tokens(self, text: str, allowed: Allowed, disallowed: Disallowed, word_ids: bool = False) -> Tokens:
        specials = self._checked(text, allowed, disallowed)
        return self._encode(text, add_special_tokens=False, allowed_special=specials, word_ids=word_ids)

    def encode_to_numpy(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> NDArray[numpy.uint32]:
        import numpy

        return numpy.asarray(self._tokens(text, allowed_special, disallowed_special))

    def encode_with_unstable(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> tuple[list[int], list[list[int]]]:
        return split_unstable(self.tokenizer, self._tokens(text, allowed_special, disallowed_special, True))

    def encode_ordinary_batch(self, text: list[str], *, num_threads: int = 8) -> list[list[int]]:
        return self.encode_batch(text, num_threads=num_threads, disallowed_special=())

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int = 8,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        _check_allowed(allowed_special)
        texts = list(text)
        for one in texts:
            if disallowed_special or not isinstance(one, str):
                self._checked(one, allowed_special, disallowed_special)
            if self._missing_bytes:
                self._tokens(one, allowed_special, ())
        threads = None if num_threads is None else min(num_threads, usable_cores())
        batch = self.tokenizer.encode_batch(
            texts, add_special_tokens=False, allowed_special=self._known(allowed_special), threads=threads
        )
        return batch.tolist()

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        token = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        id = self.tokenizer.token_to_id(token)
        if id is None and (id := self._special_tokens.get(token.decode(errors="replace"))) is None:
            raise NotFoundError(token)
        return id

    # ---- Decoding

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        try:
            return self.tokenizer.decode_bytes(tokens)
        except UnknownIdError as error:
            raise _unknown_id(tokens, error) from None

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        try:
            return self.tokenizer.decode(tokens, errors=errors)
        except UnknownIdError as error:
            raise _unknown_id(tokens, error) from None

    def decode_single_token_bytes(self, token: int) -> bytes:
        try:
            return self.tokenizer.token_bytes(token)
        except UnknownIdError as error:
            raise _unknown_id([token], error) from None

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        return list(map(self.decode_single_token_bytes, tokens))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        pieces = self.decode_tokens_bytes(tokens)
        starts, characters = [], 0
        for piece in pieces:
            starts_inside_character = b"\x80" <= piece[:1] < b"\xc0"
            starts.append(max(characters - starts_inside_character, 0))
            characters += len(piece.translate(None, _CONTINUATION_BYTES))
        return b"".join(pieces).decode(), starts

    def decode_batch(
        self, batch: Sequence[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(self, batch: Sequence[Sequence[int]], *, num_threads: int = 8) -> list[bytes]:
        return list(map(self.decode_bytes, batch))

    # ---- The vocabulary

    def token_byte_values(self) -> list[bytes]:
        return sorted(self._mergeable_ranks)

    def is_special_token(self, token: int) -> bool:
        return token in self._special_token_values

    @property
    def eot_token(self) -> int:
        id = self._special_tokens.get("<|endoftext|>", self.tokenizer.eos_id)
        if id is None:
            raise NotFoundError("<|endoftext|>")
        return id

    @cached_property
    def special_tokens_set(self) -> set[str]:
        return set(self._specials)

    @property
    def n_vocab(self) -> int:
        return self.max_token_value + 1

    # ---- What is private in tiktoken, but used by its callers

    def _encode_single_piece(self, text_or_bytes: str | bytes) -> list[int]:
        for byte in self._missing_bytes:
            if byte in (utf8(text_or_bytes) if isinstance(text_or_bytes, str) else text_or_bytes):
                raise _no_rank(byte)
        return encode_piece(self.tokenizer, text_or_bytes)

    def _encode_only_native_bpe(self, text: str) -> list[int]:
        return self.encode_ordinary(text)

    def _encode_bytes(self, text: bytes) -> list[int]:
        try:
            return self.encode_ordinary(text.decode())
        except UnicodeDecodeError as error:  # all from the last whole word on counts as one piece
            tokens = self._encode(text[: error.start], add_special_tokens=False, word_ids=True)
            ids, stable = tokens.tolist(), stable_count(self.tokenizer, tokens)
            return ids[:stable] + self._encode_single_piece(
                self.decode_bytes(ids[stable:]) + text[error.start :]
            )

    @property
    def _core_bpe(self) -> SimpleNamespace:
        def allowing(method: Any) -> Any:
            return lambda text, allowed: method(text, allowed_special=allowed, disallowed_special=())

        return SimpleNamespace(
            encode=allowing(self.encode),
            encode_with_unstable=allowing(self.encode_with_unstable),
            encode_ordinary=self.encode_ordinary,
            encode_single_piece=self._encode_single_piece,
            encode_single_token=self.encode_single_token,
            decode_bytes=self.decode_bytes,
            decode_single_token_bytes=self.decode_single_token_bytes,
            token_byte_values=self.token_byte_values,
        )

    def _definition(self) -> dict[str, Any]:
        """The arguments that would make this encoding."""
        ranks, specials = dict(self._mergeable_ranks), dict(self._special_tokens)
        return {
            "name": self.name,
            "pat_str": self._pat_str,
            "mergeable_ranks": ranks,
            "special_tokens": specials,
        }

    @cached_property
    def _mergeable_ranks(self) -> dict[bytes, int]:
        spec = self.tokenizer.spec()
        left_out = {id for text, id in self._special_tokens.items() if not is_letter(spec, id, text)}
        left_out.update(spec.flagged(TokenFlag.ABSENT))
        return {token: id for id, token in enumerate(spec.tokens) if id not in left_out}

    @cached_property
    def _pat_str(self) -> str:
        steps = self.tokenizer.spec().splitters
        if [step.kind for step in steps] != [Split.PATTERN]:
            raise UnsupportedError("this tokenizer does not split by a single pattern")
        return steps[0].pattern.decode()


def raise_disallowed_special_token(token: str) -> NoReturn:
    raise ArgumentError(
        f"the text holds the disallowed special token {token!r}: list it in allowed_special "
        "to get its id, or pass disallowed_special=() to encode it as plain text"
    )


def _check_allowed(allowed: Allowed) -> None:
    """A single token would be taken for a set of its characters."""
    if allowed is None or (isinstance(allowed, str) and allowed != "all"):
        raise ArgumentTypeError(f'allowed_special must be "all" or a set of str, not {allowed!r}')


def _refusing(tokenizer: BaseTokenizer, missing: bytes) -> Callable[..., Tokens]:
    """An `encode` that refuses the `missing` bytes, which BPE would drop. They show as ids past the last."""
    spec = tokenizer.spec()
    size = len(spec.tokens)
    spec.tokens += [bytes([byte]) for byte in missing]
    complete = BaseTokenizer(spec)

    def encode(text: str, **options: Any) -> Tokens:
        tokens = complete.encode(text, **options)
        if (last := max(tokens, default=-1)) >= size:
            raise _no_rank(missing[last - size])
        return tokens

    return encode


def _no_rank(byte: int) -> Error:
    return DataError(f"the text holds the byte 0x{byte:02X}, which has no token in mergeable_ranks")


def _without_aliases(specials: dict[str, int]) -> dict[str, int]:
    """An id has one token here. Definitions of o200k_harmony also list <|endofprompt|>'s as reserved."""
    named = {id for text, id in specials.items() if text != f"<|reserved_{id}|>"}
    return {text: id for text, id in specials.items() if text != f"<|reserved_{id}|>" or id not in named}


@lru_cache(64)
def _finder(tokens: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens))))


def _not_text(value: Any) -> Error:
    return ArgumentTypeError(f"the text must be str, not {type(value).__name__}")


def _unknown_id(tokens: Iterable[int], error: UnknownIdError) -> Error:
    fits = all(0 <= int(token) < 1 << 32 for token in tokens)
    return (NotFoundError if fits else NotAnIdError)(str(error))
