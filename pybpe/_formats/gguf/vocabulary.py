"""A GGUF file's tokens: their types, and the roles that the file gives them."""

from __future__ import annotations

from array import array

from pybpe._formats.gguf import arrays
from pybpe.errors import DataError, LimitError
from pybpe.spec import MAX_TOKENS, AddedFlag, AddedToken, Spec, TokenFlag
from pybpe.spec._tokens import BYTE_TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.gguf.head import Head

GGML = "tokenizer.ggml."
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
MAX_ADDED_TOKENS = 200_000

# role: the names of the keys that may hold its id, as GGUF misspells them
_ROLE_KEYS = {
    **{role: (role,) for role in ("bos", "eos", "cls", "mask", "eot", "eom")},
    **{role: (role,) for role in ("fim_pad", "fim_rep", "fim_sep")},
    "unk": ("unknown",),
    "sep": ("seperator",),
    "pad": ("padding",),
    "fim_pre": ("fim_pre", "prefix"),
    "fim_suf": ("fim_suf", "suffix"),
    "fim_mid": ("fim_mid", "middle"),
}
_NO_ID = (-1, 0xFFFFFFFF)

# Markers that some files call user-defined, which would let any text end a turn. llama.cpp corrects them too.
_MARKERS = (
    "<|endoftext|> <|end_of_text|> <|eot_id|> <|eom_id|> <|im_end|> <|end|> <|return|> <|call|> <|calls|> "
    "<|flush|> <end_of_turn> <end_of_utterance> <turn|> <|tool_response> <eos> <EOT> [EOT] [EOS] [e~[ "
    "<｜end▁of▁sentence｜> <｜fim▁begin｜> <｜fim▁hole｜> <｜fim▁end｜> <|fim_prefix|> "
    "<|fim_suffix|> <|fim_middle|> "
    "<|fim_pad|> <|fim_repo|> <|repo_name|> <|file_sep|> <fim_prefix> <fim_suffix> <fim_middle> <fim_pad> "
    "<fim-prefix> <fim-suffix> <fim-middle> <fim-pad> <fim-repo> <reponame> <|prefix|> <|suffix|> <|middle|> "
    "<|code_prefix|> <|code_suffix|> <|code_middle|> <PRE> <SUF> <MID> <REPO> <PAD> [PAD]"
)


class Vocabulary:
    """`types` holds those that are not NORMAL, by id. `roles` holds ids, by names such as "eos"."""

    def __init__(self, head: Head, default_roles: dict[str, int]) -> None:
        """A default role counts only if the file says that the token there is no ordinary one."""
        self.head = head
        self.tokens = arrays.read_strings(*head.strings(GGML + "tokens", MAX_TOKENS))
        if not self.tokens:
            raise DataError(f"{GGML}tokens is empty")
        self.types = self._stated_types()
        is_typed = GGML + "token_type" in head.values
        self.roles = {
            role: id
            for role, id in default_roles.items()
            if id < len(self.tokens) and (not is_typed or id in self.types)
        }
        self._read_roles()
        self._correct_types()

    def scores(self) -> array[float]:
        scores = self.head.floats(GGML + "scores")
        if scores is None:
            raise DataError(f"{GGML}scores is missing")
        self._check_count("scores", len(scores))
        return scores[: len(self.tokens)]

    def text(self, id: int) -> str:
        try:
            return self.tokens[id].decode()
        except UnicodeDecodeError:
            raise DataError(f"token {id} is not UTF-8") from None

    def fill(self, spec: Spec, added_flags: int = 0) -> None:
        """Gives the spec its tokens and added tokens. `added_flags` are the TokenFlags of the latter."""
        spec.tokens = self.tokens.copy()
        for id, type in self.types.items():
            if type in (UNUSED, BYTE):
                spec.token_flags[id] = TokenFlag.HIDDEN | (TokenFlag.BYTE if type == BYTE else 0)
                continue
            if len(spec.added) == MAX_ADDED_TOKENS:
                raise LimitError(f"there are more than {MAX_ADDED_TOKENS:,} control and user-defined tokens")
            spec.added.append(AddedToken(self.text(id), id, 0 if type == USER_DEFINED else AddedFlag.SPECIAL))
            if added_flags:
                spec.token_flags[id] = added_flags

    def _check_count(self, name: str, count: int) -> None:
        if count < len(self.tokens):
            raise DataError(f"{GGML}{name} has {count:,} items for {len(self.tokens):,} tokens")

    def _stated_types(self) -> dict[int, int]:
        if (types := self.head.integers(GGML + "token_type")) is None:
            byte_tokens = set(map(str.encode, BYTE_TOKENS))
            types = array("i", (BYTE if token in byte_tokens else NORMAL for token in self.tokens))
        self._check_count("token_type", len(types))
        unusual = arrays.unusual_types(self.tokens, types)
        for id, type in unusual.items():
            if not NORMAL < type <= BYTE:
                raise DataError(f"token {id} has the unknown type {type}")
        return unusual

    def _read_roles(self) -> None:
        for role, names in _ROLE_KEYS.items():
            for key in (f"{GGML}{name}_token_id" for name in reversed(names)):
                if (id := self.head.integer(key)) is None or id in _NO_ID:
                    continue
                if not 0 <= id < len(self.tokens):
                    raise DataError(f"{key} is {id}, but there are only {len(self.tokens):,} tokens")
                self.roles[role] = id

    def _correct_types(self) -> None:
        markers = set(_MARKERS.encode().split())
        if not any(self.tokens[id] == b"<eos>" for id in self.types):  # to Gemma, </s> is a tag of HTML
            markers.add(b"</s>")
        for id, type in self.types.items():
            token = self.tokens[id]
            # Converters fill the vocabulary up to the model's size with these. The model never saw them.
            if token.startswith(b"[PAD") and token[4:-1].isdigit():
                self.types[id] = UNUSED
            elif type == USER_DEFINED and token in markers:
                self.types[id] = CONTROL
        # A role may also go to a token that text needs, such as "!" for padding. That one stays ordinary.
        for id in self.roles.values():
            token = self.tokens[id]
            is_bracketed = len(token) > 2 and token[:1] + token[-1:] in (b"<>", b"[]")
            if is_bracketed and self.types.get(id) != BYTE:
                self.types[id] = CONTROL
