"""The methods that show tokens and merges as text."""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import list_nbest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Buffer

    from pybpe._core import Tokens, _Side, _Truncation
    from pybpe._display.word_trace import WordTrace


class VocabularyMethods(BaseTokenizer):
    __slots__ = ()

    def _draw(self, tokens: Tokens) -> str:
        from pybpe._display.notebook import draw_tokens

        return draw_tokens(self, tokens)

    @property
    def merges(self) -> list[tuple[bytes, bytes]]:
        """BPE's merges as `(left, right)` byte strings, earliest first."""
        from pybpe._vocabulary import list_merges

        return list(self._derive(list_merges))

    def tokenize(
        self,
        text: str | Buffer,
        pair: str | Buffer | None = None,
        *,
        add_special_tokens: bool = False,
        allowed_special: Iterable[str] = (),
        max_length: int | None = None,
        truncation: _Truncation = "longest_first",
        truncation_side: _Side | None = None,
        dropout: float = 0.0,
        seed: int | None = None,
        alpha: float | None = None,
        nbest_size: int | None = None,
        threads: int | None = None,
    ) -> list[str]:
        """Gives a text's tokens as `id_to_token` writes them.

        Args:
            text: As in `encode`.
            pair: As in `encode`.
            add_special_tokens: As in `encode`, but off by default.
            allowed_special: As in `encode`.
            max_length: As in `encode`.
            truncation: As in `encode`.
            truncation_side: As in `encode`.
            dropout: As in `encode`.
            seed: As in `encode`.
            alpha: As in `encode`.
            nbest_size: As in `encode`.
            threads: As in `encode`.

        Raises:
            ArgumentTypeError: The text is neither a `str` nor bytes.

        Example:
            >>> bert.tokenize("Tokenizers")
            ['token', '##izer', '##s']
        """
        ids = self.encode(
            text,
            pair,
            add_special_tokens=add_special_tokens,
            allowed_special=allowed_special,
            max_length=max_length,
            truncation=truncation,
            truncation_side=truncation_side,
            dropout=dropout,
            seed=seed,
            alpha=alpha,
            nbest_size=nbest_size,
            threads=threads,
        )
        return [self.id_to_token(id) or "" for id in ids]

    def encode_nbest(
        self,
        text: str | Buffer,
        n: int,
        *,
        add_special_tokens: bool = True,
        allowed_special: Iterable[str] = (),
    ) -> list[tuple[Tokens, float]]:
        """Gives a text's best Unigram segmentations, the best first, each with its log probability.

        Args:
            text: As in `encode`.
            n: How many segmentations to give. A short text may have fewer.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.

        Raises:
            UnsupportedError: The model is not Unigram.
            LimitError: `n` is above 1,024, or the text has over 16 MiB.

        Example:
            >>> tok = pybpe.Tokenizer.train("the cat in the hat " * 9, model="unigram", vocab_size=272)
            >>> [len(tokens) for tokens, score in tok.encode_nbest("the", 2)]
            [1, 4]
        """
        return list_nbest(self, text, n, add_special_tokens, allowed_special)

    def segment(
        self, text: str, *, separator: str = "@@", dropout: float = 0.0, seed: int | None = None
    ) -> str:
        """Gives the text with its words split into tokens, as subword-nmt's `apply-bpe` prints it.

        Args:
            text: The text.
            separator: The text to put after each token that does not end a word.
            dropout: As in `encode`.
            seed: As in `encode`.

        Raises:
            ArgumentTypeError: The text or the separator is not a `str`.

        Example:
            >>> bert.segment("tokenizers are fast")
            'token@@ izer@@ s are fast'
        """
        from pybpe._formats.segmenting import segment

        return segment(self, text, separator, dropout, seed)

    def trace(
        self, text: str | Buffer, *, at: int | None = None, allowed_special: Iterable[str] = ()
    ) -> WordTrace:
        """Gives a list of states: each word's first symbols and then, for BPE, the word after each merge.

        Each state has `word`, `start`, `end`, `ids`, `merge` (an index into `merges`) and `position`.

        Args:
            text: As in `encode`.
            at: Traces only the word that covers this position in the text.
            allowed_special: As in `encode`.

        Raises:
            ArgumentTypeError: The text is neither a `str` nor bytes.
            LimitError: The states would hold too many ids, as with a word of over about 4,000 letters.

        Example:
            >>> [[gpt2.id_to_token(id) for id in state.ids] for state in gpt2.trace("low")]
            [['l', 'o', 'w'], ['l', 'ow'], ['low']]
        """
        from pybpe._display.word_trace import WordTrace
        from pybpe._vocabulary import word_states

        return WordTrace(self, word_states(self, text, at, allowed_special))

    def tokens_with_prefix(self, prefix: str | bytes) -> list[int]:
        """Gives the ids, ascending, whose `token_bytes` start with a prefix. Special tokens are left out.

        Args:
            prefix: Text or bytes.

        Raises:
            ArgumentTypeError: The prefix is neither a `str` nor `bytes`.

        Example:
            >>> [gpt2.token_bytes(id) for id in gpt2.tokens_with_prefix(" worlds")]
            [b' worlds']
        """
        from pybpe._vocabulary import PrefixIndex

        return self._derive(PrefixIndex).starting_with(prefix)
