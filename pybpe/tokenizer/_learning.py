"""The methods that learn from a corpus: training, extending and pruning."""

from __future__ import annotations

from pybpe._base import BaseTokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    from typing_extensions import Self

    from pybpe._corpus.documents import Texts
    from pybpe._training.counter import TrainingTexts
    from pybpe._training.learner import Progress
    from pybpe._training.weights import WeightedFiles


class LearningMethods(BaseTokenizer):
    __slots__ = ()

    @classmethod
    def train(
        cls,
        texts: TrainingTexts | None = None,
        *,
        files: WeightedFiles | None = None,
        vocab_size: int | None = None,
        model: str = "bpe",
        split: str | None = "default",
        normalizer: str | Iterable[str] | None = None,
        special_tokens: Iterable[str] | Mapping[str, int | None] | None = None,
        objective: str | None = None,
        digits: int | None = None,
        min_frequency: int | None = None,
        max_token_length: int | None = None,
        max_merges: int | None = None,
        transition: int | None = None,
        dev_texts: Sequence[Texts] | None = None,
        dev_files: Sequence[WeightedFiles] | None = None,
        ratios: Sequence[float] | None = None,
        global_merges: int | None = None,
        window: int | None = None,
        window_alpha: float | None = None,
        end_of_word: str | None = None,
        score: str | None = None,
        character_coverage: float | None = None,
        byte_fallback: bool | None = None,
        token_filter: Callable[[bytes], bool] | None = None,
        field: str | None = None,
        separator: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
        counting_bytes: int | None = None,
        threads: int | None = None,
        cluster: Any = None,
        progress: Progress = None,
    ) -> Self:
        """Learns a vocabulary. The same corpus gives the same tokenizer, on any number of threads.

        Args:
            texts: One document, an iterable of documents, or a `{word: count}` mapping.
            files: Files, folders, patterns or URLs. In a `{path: weight}` mapping, each weight multiplies
                the counts of that path's words.
            vocab_size: The number of ids, special tokens included. With `max_merges` it may be left out.
            model: `"bpe"` (byte-level), `"superbpe"`, `"parity-bpe"`, `"char-bpe"`, `"subword-nmt"`,
                `"wordpiece"`, `"unigram"` or `"char"`.
            split: The pre-tokenizer: a preset such as `"gpt2"`, `"whitespace"`, `"words"`, `"bert"`, a
                regular expression, or `None` for none. The default depends on the model.
            normalizer: `"nfc"`, `"nfd"`, `"nfkc"`, `"nfkd"`, `"lowercase"`, `"strip-accents"`, `"strip"`,
                or a list of them.
            special_tokens: A list of special tokens, or a `{token: id}` mapping. Nothing is learned from
                their occurrences in the corpus.
            objective: `"causal"` or `"masked"` adds the special tokens and the post-processor that such a
                language model is trained with.
            digits: The most digits in a token. Such a token then holds nothing else.
            min_frequency: The fewest times that a pair must occur to be merged.
            max_token_length: The most characters in a token; for `"bpe"`, as in Hugging Face tokenizers.
            max_merges: Stops after this many merges, even below `vocab_size`.
            transition: For `"superbpe"`, the number of ids at which merges start to join words. By default,
                three quarters of the merges come before it.
            dev_texts: For `"parity-bpe"`, where each entry of `texts` or `files` is a language: the same text
                in each of them. The language whose version takes the most tokens gets the next merge.
            dev_files: As `dev_texts`, but in files.
            ratios: In place of `dev_texts`, how well to compress each language, relative to the others.
            global_merges: The number of merges that come first, and are chosen from all languages together.
            window: A language is skipped while it has had too many of the last `window` merges.
            window_alpha: How many times an equal share of the `window` is too many. The default is 2.
            end_of_word: For `"char-bpe"`, the symbol that marks the end of each word.
            score: For `"wordpiece"`, merges by `"frequency"` or by `"likelihood"`.
            character_coverage: The share of the text that the alphabet must cover.
            byte_fallback: Whether the other characters are encoded as bytes.
            token_filter: A function that takes a token's bytes, and says whether it may be learned.
            field: The field or column of the files' records that holds the text.
            separator: The text that separates the documents in a text file.
            input_format: The format of the files, where their suffixes do not tell.
            skip_bad: Leaves out bad lines and rows, and warns with their number.
            counting_bytes: Bounds the table of distinct words; by default, and at most, 4 GB. Past it, the
                rarest words are dropped with a warning.
            threads: By default, the cores that the process may use.
            cluster: A Dask client or a scheduler's address, whose workers count the files.
            progress: `True` draws bars. A function is called with `(phase, done, total)`.

        Raises:
            ArgumentError: An option does not apply to the model. This is found before the corpus is read.
            DataError: A file has a bad line or row.

        Example:
            >>> Tokenizer.train("hug pug", vocab_size=257).merges
            [(b'u', b'g')]
        """
        from pybpe._training.learners import learner_for
        from pybpe._training.recipes import recipe_for

        options = {
            "split": split,
            "normalizer": normalizer,
            "objective": objective,
            "special_tokens": special_tokens,
            "digits": digits,
            "min_frequency": min_frequency,
            "max_token_length": max_token_length,
            "max_merges": max_merges,
            "transition": transition,
            "dev_texts": dev_texts,
            "dev_files": dev_files,
            "ratios": ratios,
            "global_merges": global_merges,
            "window": window,
            "window_alpha": window_alpha,
            "end_of_word": end_of_word,
            "score": score,
            "character_coverage": character_coverage,
            "byte_fallback": byte_fallback,
            "token_filter": token_filter,
            "counting_bytes": counting_bytes,
        }
        reading = {"field": field, "separator": separator, "input_format": input_format, "skip_bad": skip_bad}
        learner = learner_for(recipe_for(model, options), threads, progress)
        return cls(learner.fit(texts, files, vocab_size, cluster, reading))

    def train_like(
        self,
        texts: TrainingTexts | None = None,
        *,
        files: WeightedFiles | None = None,
        vocab_size: int | None = None,
        special_tokens: Iterable[str] | Mapping[str, int | None] | None = None,
        digits: int | None = None,
        min_frequency: int | None = None,
        max_token_length: int | None = None,
        max_merges: int | None = None,
        score: str | None = None,
        character_coverage: float | None = None,
        token_filter: Callable[[bytes], bool] | None = None,
        field: str | None = None,
        separator: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
        counting_bytes: int | None = None,
        threads: int | None = None,
        cluster: Any = None,
        progress: Progress = None,
    ) -> Self:
        """Learns a new vocabulary for this tokenizer's model, pipeline, added tokens and settings.

        Args:
            texts: As in `train`.
            files: As in `train`.
            vocab_size: By default, this tokenizer's.
            special_tokens: Further special tokens. A mapping can also give the old ones their ids.
            digits: As in `train`. By default, numbers are split as this tokenizer splits them.
            min_frequency: As in `train`.
            max_token_length: As in `train`.
            max_merges: As in `train`.
            score: As in `train`.
            character_coverage: As in `train`.
            token_filter: As in `train`.
            field: As in `train`.
            separator: As in `train`.
            input_format: As in `train`.
            skip_bad: As in `train`.
            counting_bytes: As in `train`.
            threads: As in `train`.
            cluster: As in `train`.
            progress: As in `train`.

        Raises:
            UnsupportedError: This is a word-level vocabulary.
            ArgumentError: As in `train`.

        Example:
            >>> gpt2.train_like("le chat dans le chapeau", vocab_size=260).special_tokens
            {'<|endoftext|>': 259}
        """
        from pybpe._training.borrowed import recipe_like
        from pybpe._training.learners import learner_for

        options = {
            "special_tokens": special_tokens,
            "digits": digits,
            "min_frequency": min_frequency,
            "max_token_length": max_token_length,
            "max_merges": max_merges,
            "score": score,
            "character_coverage": character_coverage,
            "token_filter": token_filter,
            "counting_bytes": counting_bytes,
        }
        reading = {"field": field, "separator": separator, "input_format": input_format, "skip_bad": skip_bad}
        learner = learner_for(recipe_like(self, options), threads, progress)
        size = self.vocab_size if vocab_size is None else vocab_size
        return type(self)(learner.fit(texts, files, size, cluster, reading))

    def extend(
        self,
        texts: TrainingTexts | None = None,
        *,
        new_tokens: int,
        files: WeightedFiles | None = None,
        script: str | Iterable[str] | None = None,
        special_tokens: Iterable[str] | Mapping[str, int | None] | None = None,
        digits: int | None = None,
        min_frequency: int | None = None,
        max_token_length: int | None = None,
        max_merges: int | None = None,
        character_coverage: float | None = None,
        token_filter: Callable[[bytes], bool] | None = None,
        field: str | None = None,
        separator: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
        counting_bytes: int | None = None,
        threads: int | None = None,
        cluster: Any = None,
        progress: Progress = None,
    ) -> Self:
        """Gives a BPE tokenizer that has learned more tokens from new text. No old id moves.

        Args:
            texts: As in `train`.
            new_tokens: How many ids to add.
            files: As in `train`.
            script: One or more Unicode scripts, such as `"Devanagari"`. Each new token is then of those
                scripts, so that other text keeps its ids.
            special_tokens: Further special tokens, which count among `new_tokens`.
            digits: As in `train_like`, for the new tokens.
            min_frequency: As in `train`.
            max_token_length: As in `train`.
            max_merges: As in `train`.
            character_coverage: As in `train`.
            token_filter: As in `train`.
            field: As in `train`.
            separator: As in `train`.
            input_format: As in `train`.
            skip_bad: As in `train`.
            counting_bytes: As in `train`.
            threads: As in `train`.
            cluster: As in `train`.
            progress: As in `train`.

        Raises:
            UnsupportedError: The model is not BPE.
            ArgumentError: There is no such script, or as in `train`.

        Example:
            >>> longer = gpt2.extend("лиса лиса лиса", new_tokens=4, script="Cyrillic")
            >>> gpt2.count(" лиса"), longer.count(" лиса")
            (5, 1)
        """
        from pybpe._adapt.editing import edited
        from pybpe._adapt.extending import extended_size, extension_recipe
        from pybpe._training.learners import learner_for

        options = {
            "special_tokens": special_tokens,
            "digits": digits,
            "min_frequency": min_frequency,
            "max_token_length": max_token_length,
            "max_merges": max_merges,
            "character_coverage": character_coverage,
            "token_filter": token_filter,
            "counting_bytes": counting_bytes,
        }
        reading = {"field": field, "separator": separator, "input_format": input_format, "skip_bad": skip_bad}
        learner = learner_for(extension_recipe(self, script, options), threads, progress)
        size = extended_size(learner.recipe, new_tokens)
        extended = BaseTokenizer(learner.fit(texts, files, size, cluster, reading))
        return type(self)(edited(extended.spec()), self.cache_bytes)

    def prune(
        self,
        vocab_size: int,
        texts: Texts | None = None,
        keep: str | int | Iterable[str | int] = (),
        *,
        files: WeightedFiles | None = None,
        keep_alphabet: bool = True,
        field: str | None = None,
        separator: str | None = None,
        input_format: str | None = None,
        skip_bad: bool = False,
    ) -> Self:
        """Gives a tokenizer with only the tokens that matter most, numbered in their old order.

        Added tokens always stay, and so do the characters that text could not be encoded without.

        Args:
            vocab_size: How many tokens stay.
            texts: Documents that show which tokens matter. Without any, the vocabulary's order or scores do.
            keep: Ids, tokens, or texts whose tokens must stay.
            files: More documents, with or without weights, as in `train`.
            keep_alphabet: `False` drops the characters that the texts lack. They become the unknown token.
            field: As in `train`.
            separator: As in `train`.
            input_format: As in `train`.
            skip_bad: As in `train`.

        Raises:
            ArgumentError: More tokens must stay than `vocab_size` has room for.

        Example:
            >>> small = gpt2.prune(300, ["the lazy dog"])
            >>> small.vocab_size, small.tokenize("the lazy dog")
            (300, ['the', 'Ġlazy', 'Ġdog'])
        """
        from pybpe._adapt.pruning import prune

        reading = {"field": field, "separator": separator, "input_format": input_format, "skip_bad": skip_bad}
        spec = prune(self, vocab_size, texts, keep, files, keep_alphabet, reading)
        return type(self)(spec, self.cache_bytes)

    def source_ids(self, old: BaseTokenizer) -> list[list[int]]:
        """Gives, for each id, the ids of another tokenizer that make the same bytes.

        Use it to start the embedding rows of a new vocabulary from those of the old one.

        Args:
            old: Any tokenizer.

        Raises:
            ArgumentTypeError: `old` is not a tokenizer.

        Example:
            >>> gpt2.with_tokens("H2O").source_ids(gpt2)[-1]
            [39, 17, 46]
        """
        from pybpe._adapt.sources import source_ids

        return source_ids(self, old)
