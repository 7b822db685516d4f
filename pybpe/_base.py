"""BaseTokenizer: the Cython class with its spec and look-ups, for the layers below the public class."""

from __future__ import annotations

from pybpe._core import Compiled, Tokenizer, load_bytes
from pybpe.errors import ArgumentTypeError
from pybpe.spec import AddedFlag, Spec, SpecFlag, TokenFlag
from pybpe.spec._compiling import compile_spec, metadata_of, spec_of
from pybpe.spec._settings import Settings
from pybpe.spec._token_text import TokenText

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, SupportsIndex, TypeVar

    from typing_extensions import Self

    Derived = TypeVar("Derived")
    Source = Spec | Compiled  # what readers, trainers and edits give


class BaseTokenizer(Tokenizer):
    __slots__ = ("_derived",)
    _derived: dict[object, Any]

    def __new__(cls, spec: Source, cache_bytes: int | None = None) -> Self:
        if not isinstance(spec, (Spec, Compiled)):
            raise ArgumentTypeError(
                f"Tokenizer() takes a Spec, not {type(spec).__name__}; to load one, use Tokenizer.from_file"
            )
        self = super().__new__(cls, compile_spec(spec) if isinstance(spec, Spec) else spec, cache_bytes)
        self._derived = {}
        return self

    def __repr__(self) -> str:
        model = ("BPE", "WordPiece", "Unigram", "word-level")[self._compiled.model]
        name = f" {self.name!r}" if self.name else ""
        level = "byte-level " if self._compiled.flags & SpecFlag.BYTE_LEVEL else ""
        return f"<Tokenizer{name}: {level}{model}, {self.vocab_size:,} ids>"

    def __len__(self) -> int:
        return self.vocab_size

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), self.to_bytes(), self.cache_bytes)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _derive(self, make: Callable[[BaseTokenizer], Derived]) -> Derived:
        """`make(self)`, worked out once."""
        if make not in self._derived:
            self._derived.setdefault(make, make(self))
        derived: Derived = self._derived[make]
        return derived

    def spec(self) -> Spec:
        """Gives a copy of the tokenizer's plain description, which `Tokenizer(spec)` compiles.

        Example:
            >>> bert.spec().splitters
            [Step(Split.BERT)]
        """
        return spec_of(self._compiled)

    # ---- Tokens

    def token_to_id(self, token: str | bytes) -> int | None:
        """Gives the id of a token, or `None` if there is no such token.

        Args:
            token: As `id_to_token` writes it, or as plain text, or as raw bytes.

        Raises:
            ArgumentTypeError: The token is neither a `str` nor `bytes`.

        Example:
            >>> gpt2.token_to_id("Ġworld"), gpt2.token_to_id(" world"), gpt2.token_to_id("no such token")
            (995, 995, None)
        """
        if isinstance(token, bytes):
            return self._compiled.find(bytes(token))
        if not isinstance(token, str):
            raise ArgumentTypeError(f"a token must be str or bytes, not {type(token).__name__}")
        return self._derive(_token_text).find(token)

    def id_to_token(self, id: SupportsIndex) -> str | None:
        """Gives a token as vocabulary files write it, or `None` if the id is not in the vocabulary.

        Args:
            id: The token's id.

        Raises:
            ArgumentTypeError: The id is not an integer.

        Example:
            >>> gpt2.id_to_token(995), bert.id_to_token(2075)
            ('Ġworld', '##ing')
        """
        return self._derive(_token_text).show(id)

    def get_vocab(self) -> dict[str, int]:
        """Gives a new dict from each token, as `id_to_token` writes it, to its id.

        Example:
            >>> gpt2.get_vocab()["Ġworld"]
            995
        """
        tokens = map(self._derive(_token_text).show, range(self.vocab_size))
        vocabulary = {token: id for id, token in enumerate(tokens) if token is not None}
        return vocabulary | {text: id for text, id, _ in self._compiled.added}

    @property
    def special_tokens(self) -> dict[str, int]:
        """A dict from each special token's text to its id."""
        return {text: id for text, id, flags in self._compiled.added if flags & AddedFlag.SPECIAL}

    # ---- The model's settings

    @property
    def bos_id(self) -> int | None:
        """The id that begins a text, or `None`."""
        return self._derive(_role_ids)[TokenFlag.BOS]

    @property
    def eos_id(self) -> int | None:
        """The id that ends a text, or `None`."""
        return self._derive(_role_ids)[TokenFlag.EOS]

    @property
    def pad_id(self) -> int | None:
        """The id that pads a row, or `None`."""
        return self._derive(_role_ids)[TokenFlag.PAD]

    @property
    def unk_id(self) -> int | None:
        """The id of text that has no token, or `None`."""
        return self._derive(_role_ids)[TokenFlag.UNKNOWN]

    @property
    def mask_id(self) -> int | None:
        """The id that hides a token from a masked language model, or `None`."""
        return self._named_id("mask_token")

    @property
    def cls_id(self) -> int | None:
        """The id whose output a classifier reads, or `None`."""
        return self._named_id("cls_token")

    @property
    def sep_id(self) -> int | None:
        """The id between the two texts of a pair, or `None`."""
        return self._named_id("sep_token")

    def _named_id(self, name: str) -> int | None:
        text = self._derive(settings_of).named_tokens.get(name)
        return None if text is None else self.token_to_id(text)

    @property
    def named_tokens(self) -> dict[str, str]:
        """The special tokens that the model has names for, such as `{"mask_token": "[MASK]"}`."""
        return dict(self._derive(settings_of).named_tokens)

    @property
    def model_input_names(self) -> list[str]:
        """The arrays that the model takes, which are the keys that `padded` gives."""
        return list(self._derive(settings_of).input_names)

    @property
    def model_max_length(self) -> int | None:
        """The most tokens that the model takes, or `None`. Nothing is cut unless a call has `max_length`."""
        return self._derive(settings_of).max_length

    @property
    def padding_side(self) -> str:
        """The side on which the model's rows are padded: `"left"` or `"right"`."""
        return self._derive(settings_of).padding_side

    @property
    def truncation_side(self) -> str:
        """The side from which `max_length` cuts the model's texts: `"left"` or `"right"`."""
        return self._derive(settings_of).truncation_side

    @property
    def name(self) -> str | None:
        """The name that the tokenizer was published under, or `None`."""
        return self._derive(_metadata).get("name")

    @property
    def chat_template(self) -> str | dict[str, str] | None:
        """The model's Jinja chat template, a dict of several by name, or `None`."""
        template = self._derive(_metadata).get("chat_template")
        return dict(template) if isinstance(template, dict) else template


def _unpickle(kind: type[BaseTokenizer], data: bytes, cache_bytes: int | None) -> BaseTokenizer:
    """Stored pickles name this function and the public class, so neither may move."""
    return kind(load_bytes(data), cache_bytes)


def _token_text(tokenizer: BaseTokenizer) -> TokenText:
    return TokenText(tokenizer._compiled)


def _role_ids(tokenizer: BaseTokenizer) -> dict[int, int | None]:
    roles = (TokenFlag.BOS, TokenFlag.EOS, TokenFlag.PAD, TokenFlag.UNKNOWN)
    return {role: tokenizer._compiled.first_flagged(role) for role in roles}


def _metadata(tokenizer: BaseTokenizer) -> dict[str, Any]:
    return metadata_of(tokenizer._compiled)


def settings_of(tokenizer: BaseTokenizer) -> Settings:
    def holder_of(role: int) -> str | None:
        id = tokenizer._derive(_role_ids)[role]
        return None if id is None else tokenizer.id_to_token(id)

    return Settings(tokenizer._derive(_metadata).get("config", {}), tokenizer._compiled.added, holder_of)


def a_tokenizer(given: object, name: str) -> BaseTokenizer:
    """Checks an argument."""
    if not isinstance(given, BaseTokenizer):
        raise ArgumentTypeError(f"{name} must be a Tokenizer, not {type(given).__name__}")
    return given
