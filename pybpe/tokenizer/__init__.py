"""The public class. Its methods are grouped by job, and each hands over to a layer below.

_core.Tokenizer   encode, encode_batch, count, decode: the hot calls, in Cython
BaseTokenizer     the spec, token look-ups and the model's settings
TextMethods       streams and budgets
PromptMethods     prompts and conversations
VocabularyMethods tokens and merges, as text
LearningMethods   training, extending and pruning
Tokenizer         loading, saving and editing
"""

from __future__ import annotations

from pybpe._core import load_bytes
from pybpe._formats.options import Options
from pybpe.tokenizer._learning import LearningMethods
from pybpe.tokenizer._prompts import PromptMethods
from pybpe.tokenizer._text import TextMethods
from pybpe.tokenizer._vocabulary import VocabularyMethods

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from types import EllipsisType
    from typing import Any

    from typing_extensions import Buffer, Self

    from pybpe._support.files import AnyPath
    from pybpe.tiktoken import Encoding

    SpecialTokens = Mapping[str, int] | Iterable[str]

__all__ = ["Tokenizer"]


class Tokenizer(TextMethods, PromptMethods, VocabularyMethods, LearningMethods):
    """Turns text into ids and back. It is immutable, so threads may share it.

    Make one with `from_file`, `from_pretrained` or `train`, or compile a description of your own.

    Args:
        spec: A `pybpe.spec.Spec`.
        cache_bytes: The bound on the word cache, which all threads share. The default is 128 MiB.

    Raises:
        DataError: The spec contradicts itself.

    Example:
        >>> spec = bert.spec()
        >>> spec.normalizers = []
        >>> Tokenizer(spec).tokenize("Hello hello")
        ['[UNK]', 'hello']
    """

    __slots__ = ()

    # ---- Loading

    @classmethod
    def from_file(
        cls,
        path: AnyPath,
        *,
        merges: AnyPath | None = None,
        split: str | None = None,
        encoding: str | None = None,
        lowercase: bool | None = None,
        special_tokens: SpecialTokens | None = None,
        bos: bool | str | None = None,
        eos: bool | str | None = None,
        cache_bytes: int | None = None,
    ) -> Self:
        """Loads a tokenizer's file, whose contents tell its format, or a model's folder.

        Args:
            path: A `.pybpe`, `tokenizer.json`, `.tiktoken`, `.model`, `tekken.json`, `vocab.json`,
                `vocab.txt` or BPE codes file, or a folder that holds one. Or a GGUF file, of which only
                the head is read.
            merges: The `merges.txt` of a `vocab.json`; by default, the one beside it.
            split: The pre-tokenizer, for a file that names none: a preset, a regular expression or `"none"`.
            encoding: Picks among OpenAI's names that share a rank file, such as `"p50k_edit"`.
            lowercase: Whether a bare `vocab.txt`, or a GGUF file of BERT, is that of an uncased model.
            special_tokens: More special tokens: a list, or a dict that gives their ids.
            bos: `True` puts the start token before each text, and a token's text puts that token there.
                `False` puts nothing there.
            eos: As `bos`, but after each text.
            cache_bytes: The bound on the word cache, which all threads share. The default is 128 MiB.

        Raises:
            MissingFileError: There is no such file.
            DataError: The file is damaged, or is not a tokenizer's.
            UnsupportedError: The file uses a component that pybpe lacks. The message names it.
            ArgumentError: The file needs an option that is missing, or an option does not apply to it.

        Example:
            >>> gpt2.save("gpt2.json")
            >>> Tokenizer.from_file("gpt2.json", eos=True).encode("Hello")
            Tokens([15496, 50256])
        """
        from pybpe._formats import loading

        options = Options(
            merges=merges,
            split=split,
            encoding=encoding,
            lowercase=lowercase,
            special_tokens=special_tokens,
            bos=bos,
            eos=eos,
        )
        return cls(loading.load(path, options), cache_bytes)

    @classmethod
    def from_pretrained(
        cls,
        name: AnyPath,
        *,
        revision: str | None = None,
        subfolder: str | None = None,
        gguf_file: AnyPath | None = None,
        token: str | bool | None = None,
        cache_dir: AnyPath | None = None,
        force_download: bool = False,
        local_files_only: bool = False,
        merges: AnyPath | None = None,
        split: str | None = None,
        encoding: str | None = None,
        lowercase: bool | None = None,
        special_tokens: SpecialTokens | None = None,
        bos: bool | str | None = None,
        eos: bool | str | None = None,
        cache_bytes: int | None = None,
    ) -> Self:
        """Loads a published tokenizer. It is downloaded once, and needs no network after that.

        Args:
            name: A model on the Hugging Face hub, an OpenAI encoding such as `"cl100k_base"`, or a path.
            revision: The hub model's branch, tag or commit.
            subfolder: The folder within the model that holds the tokenizer.
            gguf_file: A GGUF file of the model to take the tokenizer from. Only its head is downloaded.
            token: An access token for the hub; by default, the one that `hf auth login` stored.
            cache_dir: Where downloads are kept.
            force_download: Downloads the files again, from the revision's latest commit.
            local_files_only: Never uses the network. A file that the cache lacks is then an error.
            merges: As in `from_file`.
            split: As in `from_file`.
            encoding: As in `from_file`.
            lowercase: As in `from_file`.
            special_tokens: As in `from_file`.
            bos: As in `from_file`.
            eos: As in `from_file`.
            cache_bytes: As in `from_file`.

        Raises:
            MissingFileError: There is no such model.
            FileError: A file is not in the cache and cannot be downloaded.

        Example:
            >>> Tokenizer.from_pretrained("openai-community/gpt2")
            <Tokenizer: byte-level BPE, 50,257 ids>
        """
        from pybpe._formats import pretrained

        options = Options(
            merges=merges,
            split=split,
            encoding=encoding,
            lowercase=lowercase,
            special_tokens=special_tokens,
            bos=bos,
            eos=eos,
        )
        compiled = pretrained.load(
            name,
            options,
            revision=revision,
            subfolder=subfolder,
            gguf_file=gguf_file,
            token=token,
            cache_dir=cache_dir,
            force_download=force_download,
            local_files_only=local_files_only,
        )
        return cls(compiled, cache_bytes)

    @classmethod
    def from_transformers(cls, tokenizer: Any, *, cache_bytes: int | None = None) -> Self:
        """Converts a transformers tokenizer as it is now, with its added tokens, settings and chat template.

        Args:
            tokenizer: A tokenizer from transformers.
            cache_bytes: As in `from_file`.

        Raises:
            ArgumentTypeError: `tokenizer` is not a transformers tokenizer.
            UnsupportedError: It uses a component that pybpe lacks. The message names it.

        Example:
            >>> from transformers import AutoTokenizer
            >>> theirs = AutoTokenizer.from_pretrained("openai-community/gpt2")
            >>> Tokenizer.from_transformers(theirs).encode("Hello")
            Tokens([15496])
        """
        from pybpe._integrations.transformers.conversion import from_transformers

        return cls(from_transformers(tokenizer), cache_bytes)

    @classmethod
    def from_bytes(cls, data: Buffer, *, cache_bytes: int | None = None) -> Self:
        """Loads the contents of a `.pybpe` file.

        Args:
            data: What `to_bytes` gave, or a file's bytes.
            cache_bytes: As in `from_file`.

        Raises:
            DataError: The data is damaged, or is not a `.pybpe` file.

        Example:
            >>> Tokenizer.from_bytes(gpt2.to_bytes()).vocab_size
            50257
        """
        return cls(load_bytes(data), cache_bytes)

    # ---- Saving

    def save(self, path: AnyPath, format: str | None = None) -> None:
        """Writes the tokenizer to a file or a folder, whole or not at all.

        If the format has no place for a part of it, such as the chat template, an `ExportWarning` says so.

        Args:
            path: Where to write. Its suffix picks the format, and no suffix means a folder for transformers.
            format: `"pybpe"`, `"json"`, `"transformers"`, `"tiktoken"`, `"sentencepiece"`,
                `"vocab-merges"`, `"vocab-txt"` or `"codes"`, whatever the suffix.

        Raises:
            UnsupportedError: The format cannot express this tokenizer. The message says why.
            FileError: The file cannot be written.

        Example:
            >>> bert.save("bert.pybpe")
            >>> Tokenizer.from_file("bert.pybpe").encode("Hello")
            Tokens([101, 7592, 102])
        """
        from pybpe._formats import saving

        saving.save(self, path, format)

    def as_transformers(self) -> Any:
        """Gives a real transformers tokenizer with the same ids and settings, which runs on pybpe.

        Raises:
            MissingExtraError: transformers is not installed.
            UnsupportedError: A `tokenizer.json` cannot express this tokenizer.

        Example:
            >>> bert.as_transformers()("Hello")["input_ids"]
            [101, 7592, 102]
        """
        from pybpe._integrations.transformers.conversion import as_transformers

        return as_transformers(self)

    def as_tiktoken(self) -> Encoding:
        """Gives a stand-in for `tiktoken.Encoding`, with tiktoken's methods and defaults.

        Example:
            >>> gpt2.as_tiktoken().encode("hello world")
            [31373, 995]
        """
        from pybpe.tiktoken import Encoding

        return self._derive(Encoding.from_tokenizer)

    # ---- Editing

    def with_tokens(
        self,
        *tokens: str | Iterable[str],
        special_tokens: str | Iterable[str] = (),
        rename: Mapping[str, str] | None = None,
        bos: str | None = None,
        eos: str | None = None,
        pad: str | None = None,
        lstrip: bool = False,
        rstrip: bool = False,
        single_word: bool = False,
    ) -> Self:
        """Gives a tokenizer that also has these tokens. New ones take the next ids, and no other id moves.

        Args:
            *tokens: Strings, or lists of them, that are matched wherever they occur in a text.
            special_tokens: Tokens that are matched only where a call's `allowed_special` lists them.
            rename: Maps the text of existing tokens to new text. It is applied first.
            bos: A special token that also becomes `bos_id`. The post-processor does not change.
            eos: A special token that also becomes `eos_id`.
            pad: A special token that also becomes `pad_id`.
            lstrip: Makes `tokens` and `special_tokens` also match the white space before them.
            rstrip: Makes them also match the white space after them.
            single_word: Makes them match only as whole words.

        Raises:
            ArgumentError: A token to be renamed or made special is in the alphabet or in a merge.

        Example:
            >>> tok = gpt2.with_tokens("H2O", pad="<|pad|>")
            >>> tok.encode("H2O"), tok.pad_id
            (Tokens([50257]), 50258)
        """
        from pybpe._adapt.adding import with_tokens

        spec = with_tokens(
            self.spec(),
            tokens,
            special_tokens,
            rename,
            roles={"bos": bos, "eos": eos, "pad": pad},
            matching={"lstrip": lstrip, "rstrip": rstrip, "single_word": single_word},
        )
        return type(self)(spec, self.cache_bytes)

    def with_settings(
        self,
        *,
        chat_template: str | Mapping[str, str] | EllipsisType | None = ...,
        model_max_length: int | EllipsisType | None = ...,
        padding_side: str | EllipsisType = ...,
        truncation_side: str | EllipsisType = ...,
        model_input_names: Iterable[str] | EllipsisType = ...,
        add_bos: bool | str | EllipsisType = ...,
        add_eos: bool | str | EllipsisType = ...,
        bos_token: str | EllipsisType | None = ...,
        eos_token: str | EllipsisType | None = ...,
        pad_token: str | EllipsisType | None = ...,
        mask_token: str | EllipsisType | None = ...,
        cls_token: str | EllipsisType | None = ...,
        sep_token: str | EllipsisType | None = ...,
        named_tokens: Mapping[str, str | None] | EllipsisType = ...,
    ) -> Self:
        """Gives a tokenizer with other settings. One that is left out stays, and `None` takes one away.

        Args:
            chat_template: A Jinja template, or a dict of several by name.
            model_max_length: The most tokens that the model takes.
            padding_side: `"left"` or `"right"`.
            truncation_side: `"left"` or `"right"`.
            model_input_names: The keys that `padded` gives.
            add_bos: What goes before each text: `True` for the start token, `False` for nothing, or a token.
            add_eos: As `add_bos`, but after each text.
            bos_token: The special token that begins a text. A new token takes the next id.
            eos_token: The special token that ends a text.
            pad_token: The special token that pads a row.
            mask_token: The special token that hides a token from a masked language model.
            cls_token: The special token whose output a classifier reads.
            sep_token: The special token between the two texts of a pair.
            named_tokens: Other special tokens by name, as in `{"image_token": "<image>"}`.

        Raises:
            ArgumentError: A value is not allowed, or `add_bos` asks for a token that the tokenizer lacks.

        Example:
            >>> tok = gpt2.with_settings(pad_token="<|endoftext|>", padding_side="left", add_eos=True)
            >>> tok.encode("Hello"), tok.pad_id, tok.padding_side
            (Tokens([15496, 50256]), 50256, 'left')
        """
        given = {name: value for name, value in locals().items() if name != "self" and value is not ...}
        from pybpe._adapt.settings import with_settings

        return type(self)(with_settings(self.spec(), given), self.cache_bytes)
