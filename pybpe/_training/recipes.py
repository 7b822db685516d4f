"""What each model's tokenizer is before it has learned anything, and which options shape it."""

from __future__ import annotations

from array import array

from pybpe._core import whole_number
from pybpe._support.arguments import spelling
from pybpe._training.roles import missing_for
from pybpe._training.specials import read_special_tokens
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import (
    SPACE,
    UNKNOWN_SURFACE,
    AddedFlag,
    AddedToken,
    Decode,
    Model,
    Normalize,
    Spec,
    SpecFlag,
    Split,
    Step,
    StepFlag,
    TokenFlag,
)
from pybpe.spec._escaping import escaping_steps, unescaping_steps
from pybpe.spec._patterns import is_name, preset
from pybpe.spec._renumbering import rearrange, structural_ids
from pybpe.spec._special_tokens import add_specials
from pybpe.spec._templates import set_bert_template
from pybpe.spec._tokens import BYTE_TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

COUNTING_BYTES = 4_000_000_000  # the default, and the most that the C trainer uses
FALLBACK_COVERAGE = 0.9995  # of the text, by an alphabet that bytes stand behind
SPLITS = {"whitespace": Split.WHITESPACE, "words": Split.WORDS, "bert": Split.BERT}
NORMALIZERS = {
    "nfc": [Step(Normalize.NFC)],
    "nfd": [Step(Normalize.NFD)],
    "nfkc": [Step(Normalize.NFKC)],
    "nfkd": [Step(Normalize.NFKD)],
    "lowercase": [Step(Normalize.LOWERCASE)],
    "strip-accents": [Step(Normalize.NFD), Step(Normalize.STRIP_ACCENTS)],
    "strip": [Step(Normalize.STRIP, StepFlag.LEFT | StepFlag.RIGHT)],
}

_LEARNING = ("min_frequency", "max_token_length", "max_merges", "character_coverage", "token_filter")
_PIPELINE = ("split", "digits", "normalizer", "special_tokens", "objective", "end_of_word", "byte_fallback")
PARITY_OPTIONS = ("dev_texts", "dev_files", "ratios", "global_merges", "window", "window_alpha")
_OPTIONS = (*_PIPELINE, "score", "transition", "counting_bytes", *PARITY_OPTIONS, *_LEARNING)
_UNKNOWN = TokenFlag.UNKNOWN | TokenFlag.HIDDEN
_CONTROL = TokenFlag.SILENT | TokenFlag.HIDDEN


class Recipe:
    """The options that are still to be used, and what has been made of the others."""

    def __init__(self, options: dict[str, Any]) -> None:
        for name in options.keys() - {*_OPTIONS}:
            raise ArgumentTypeError(f"training has no option {name}=; the options are {', '.join(_OPTIONS)}")
        # For split, None is a choice; for the others, it asks for the default.
        self.options = {
            name: value
            for name, value in options.items()
            if (value != "default" if name == "split" else value is not None)
        }
        if self.options.get("split") in (False, "none"):
            self.options["split"] = None
        if not callable(self.options.get("token_filter", callable)):
            raise ArgumentTypeError("token_filter must be a function of a token's bytes")
        self.spec = Spec()  # the tokens that it has keep their ids, and learned ones follow
        self.learning: dict[str, Any] = {}  # for RawTrainer.train
        self.training_splitters: list[Step] = []  # cut the corpus further, but are no part of the result
        self.specials, self.special_ids = read_special_tokens(self.options.pop("special_tokens", ()))
        self.objective: str | None = None
        self.algorithm: str | None = None  # names a model that has a learner of its own
        self.own: dict[str, Any] = {}  # the settings of that learner
        bound = whole_number(self.options.pop("counting_bytes", COUNTING_BYTES), "counting_bytes", 1024)
        self.counting_bytes = min(bound, COUNTING_BYTES)
        self.last_specials: list[str] = []  # those that follow the learned tokens
        self.finish: Callable[[Spec], None] | None = None  # the last touch to the trained spec

    def take_learning_options(self, subject: str) -> None:
        """Takes those that suit the spec, and refuses any option that is still left."""
        spec, options = self.spec, self.options
        byte_level, merges = spec.flags & SpecFlag.BYTE_LEVEL, spec.model != Model.UNIGRAM
        learns = not spec.flags & SpecFlag.CHARACTERS_ONLY
        suits = (merges and learns, learns, merges and learns, not byte_level, True)
        for name, applies in zip(_LEARNING, suits, strict=True):
            if applies and name in options:
                self.learning[name] = options.pop(name)
        if spec.model == Model.WORDPIECE:
            score = options.pop("score", "frequency")
            if score not in ("frequency", "likelihood"):
                raise ArgumentError(f"score must be 'frequency' or 'likelihood', not {score!r}")
            self.learning["by_likelihood"] = score == "likelihood"
        for name in options:
            hint = '; use model="char-bpe"' if name == "end_of_word" else ""
            raise ArgumentError(f"{name}= does not apply to {subject}{hint}")

        coverage = self.learning.get("character_coverage", 1)
        if not (isinstance(coverage, (int, float)) and 0 < coverage <= 1):
            raise ArgumentError(f"character_coverage must be above 0 and at most 1, not {coverage!r}")
        if byte_level and "max_token_length" in self.learning:
            limit = whole_number(self.learning["max_token_length"], "max_token_length", 1)
            if limit > 2:
                self.learning["max_token_length"] = limit - 1  # tokenizers stays below it, but for byte pairs

    def missing_specials(self) -> list[str]:
        """The caller's, less those that the spec has."""
        present = {token.text for token in self.spec.added}
        return [text for text in self.specials if text not in present]

    def take_objective(self) -> None:
        self.objective = self.options.pop("objective", None)
        if self.objective is not None:
            self.specials += missing_for(self.objective, [t.text for t in self.spec.added] + self.specials)

    def add_filter(self, allows: Callable[[bytes], bool]) -> None:
        other = self.options.get("token_filter")
        self.options["token_filter"] = (lambda token: allows(token) and other(token)) if other else allows

    def take_digits(self, default: int | None = None, keeps_ids: bool = False) -> None:
        """Call it once the splitters are set. With `keeps_ids`, text must be split as it was."""
        given = self.options.pop("digits", None)
        if given is None and default is None:
            return
        from pybpe._training.digits import MOST_DIGITS, cut_numbers, digit_filter, with_digits

        spec, most = self.spec, whole_number(default if given is None else given, "digits", 1)
        if most > MOST_DIGITS:
            raise ArgumentError(f"digits is {most:,}, but must be at most {MOST_DIGITS:,}")
        if keeps_ids or spec.prefix or spec.suffix:
            self.add_filter(digit_filter(spec, most))
        elif given is not None and (spec.flags & SpecFlag.BYTE_LEVEL or self._has_own_split()):
            spec.splitters = with_digits(spec.splitters, most)
            spec.metadata.pop("digits", None)
            return
        else:  # SentencePiece's format has no pre-tokenizer
            self.training_splitters.append(cut_numbers(most))
        if given is not None:
            spec.metadata["digits"] = most

    def _has_own_split(self) -> bool:
        return any(step.kind != Split.METASPACE for step in self.spec.splitters)

    def counting_spec(self) -> Spec:
        """What cuts the corpus into words: it knows all special tokens, and none that were learned."""
        spec = Spec()
        vars(spec).update(vars(self.spec), merges=array("I"), metadata={})
        spec.splitters = spec.splitters + self.training_splitters
        rearrange(spec, sorted(structural_ids(spec)))
        add_specials(spec, {text: id for id, text in enumerate(self.last_specials, len(spec.tokens))})
        return spec

    def take_split(self, default: str) -> list[Step]:
        split = self.options.pop("split", default)
        if split is None:
            return []
        if spelling(split, "split") in SPLITS:
            return [Step(SPLITS[split])]
        if is_name(split):
            return preset(split, other_names=SPLITS)
        return [Step(Split.PATTERN, StepFlag.REGEX_TIKTOKEN, split.encode())]  # text between matches is kept

    def take_normalizers(self) -> list[Step]:
        given = self.options.pop("normalizer", ())
        steps = []
        for name in given if isinstance(given, (list, tuple)) else [given]:
            if isinstance(name, Step):
                steps.append(name)
            elif isinstance(name, str) and name.lower().replace("_", "-") in NORMALIZERS:
                steps += NORMALIZERS[name.lower().replace("_", "-")]
            else:
                raise ArgumentError(
                    f"there is no normalizer {name!r}; the names are {', '.join(NORMALIZERS)}"
                )
        return steps

    def add_token(self, text: str, flags: int, added_flags: int | None = AddedFlag.SPECIAL) -> int:
        spec, id = self.spec, len(self.spec.tokens)
        spec.tokens.append(text.encode())
        spec.token_flags[id] = flags
        if added_flags is not None:
            spec.added.append(AddedToken(text, id, added_flags))
        return id

    def take_byte_fallback(self, default: bool) -> bool:
        if not self.options.pop("byte_fallback", default):
            return False
        self.spec.flags |= SpecFlag.BYTE_FALLBACK
        for text in BYTE_TOKENS:
            self.add_token(text, TokenFlag.BYTE | TokenFlag.HIDDEN, None)
        return True

    def split_phrases(self, digits: int) -> None:
        """Makes the spec SuperBPE's. Its splitters so far cut the words of the first stage."""
        from pybpe._training.phrases import phrase_splitters

        self.options.setdefault("digits", digits)
        digits = self.options["digits"]
        self.take_digits()
        self.algorithm = "superbpe"
        self.own = {"word_splitters": self.spec.splitters, "transition": self.options.pop("transition", None)}
        self.spec.splitters = phrase_splitters(digits)

    def split_raw_text(self, space: bytes = SPACE) -> None:
        """A model of raw text has no splitter, yet learns from words: each starts at a space or a line."""
        self.training_splitters = [
            Step(Split.METASPACE, StepFlag.MERGED_WITH_NEXT | StepFlag.CONTIGUOUS, text=space),
            Step(Split.PATTERN, StepFlag.CONTIGUOUS, b"\n"),
        ]


def _byte_bpe(recipe: Recipe) -> None:
    recipe.spec.flags = SpecFlag.BYTE_LEVEL
    recipe.spec.splitters = recipe.take_split("cl100k")


def _superbpe(recipe: Recipe) -> None:
    split = recipe.options.get("split", "cl100k")
    if split is None or (isinstance(split, str) and split in SPLITS):
        raise ArgumentError(f'"superbpe" needs a split that cuts words and keeps their spaces, not {split!r}')
    _byte_bpe(recipe)
    recipe.split_phrases(digits=1 if split in ("qwen2", "qwen3.5", "tekken") else 3)


def _parity_bpe(recipe: Recipe) -> None:
    _byte_bpe(recipe)
    recipe.algorithm = "parity-bpe"
    recipe.own = {name: recipe.options.pop(name) for name in PARITY_OPTIONS if name in recipe.options}


def _word_bpe(recipe: Recipe, suffix: object) -> None:
    recipe.spec.suffix = spelling(suffix, "end_of_word").encode()
    recipe.spec.splitters = recipe.take_split("whitespace")
    recipe.add_token("<unk>", _UNKNOWN)


def _char_bpe(recipe: Recipe) -> None:
    if "end_of_word" not in recipe.options:
        _raw_text(recipe, Model.BPE, SpecFlag.RANKED)
        return
    _word_bpe(recipe, recipe.options.pop("end_of_word"))
    recipe.spec.flags = SpecFlag.END_OF_WORD_SYMBOL
    if recipe.take_byte_fallback(False):
        recipe.spec.decoders = [Step(Decode.BYTE_FALLBACK)]


def _subword_nmt(recipe: Recipe) -> None:
    _word_bpe(recipe, "</w>")
    recipe.spec.decoders = [Step(Decode.SUFFIX, text=recipe.spec.suffix)]
    recipe.learning.update(ties_to_last=True, min_frequency=2)


def _wordpiece(recipe: Recipe) -> None:
    spec = recipe.spec
    spec.model, spec.prefix = Model.WORDPIECE, b"##"
    spec.normalizers.insert(0, Step(Normalize.BERT, StepFlag.CLEAN | StepFlag.PAD_CHINESE))
    spec.splitters = recipe.take_split("bert")
    spec.decoders = [Step(Decode.WORDPIECE, StepFlag.CLEAN, text=spec.prefix)]
    roles = {"[PAD]": TokenFlag.PAD, "[UNK]": TokenFlag.UNKNOWN, "[CLS]": 0, "[SEP]": 0, "[MASK]": 0}
    _, _, first, separator, _ = (recipe.add_token(text, flags) for text, flags in roles.items())
    set_bert_template(spec, first, separator)


def _raw_text(recipe: Recipe, model: int, flags: int) -> None:
    """SentencePiece's layout, with the settings under which it loses nothing."""
    spec = recipe.spec
    spec.model, spec.flags = model, flags | SpecFlag.FUSE_UNKNOWN
    recipe.add_token("<unk>", _UNKNOWN)
    recipe.add_token("<s>", _CONTROL | TokenFlag.BOS)
    recipe.add_token("</s>", _CONTROL | TokenFlag.EOS)
    for text in recipe.missing_specials():
        recipe.add_token(text, _CONTROL)
    falls_back = recipe.take_byte_fallback(True)
    spec.scores = array("d", [0]) * len(spec.tokens)
    recipe.learning["character_coverage"] = FALLBACK_COVERAGE if falls_back else 1
    if not flags & SpecFlag.CHARACTERS_ONLY:
        recipe.learning["max_token_length"] = 16
    if recipe.options.get("split"):
        spec.flags &= ~SpecFlag.RUNNING_SCORE
        spec.splitters = recipe.take_split("")
        spec.decoders = [Step(Decode.BYTE_FALLBACK)] if falls_back else []
        return
    spec.normalizers += [*escaping_steps(), Step(Normalize.SENTENCEPIECE, StepFlag.LEFT, text=SPACE)]
    spec.decoders = [Step(Decode.SENTENCEPIECE, StepFlag.LEFT, text=UNKNOWN_SURFACE), *unescaping_steps()]
    if recipe.options.pop("split", True):
        recipe.split_raw_text()


MODELS: dict[str, Callable[[Recipe], None]] = {
    "bpe": _byte_bpe,
    "superbpe": _superbpe,
    "parity-bpe": _parity_bpe,
    "char-bpe": _char_bpe,
    "subword-nmt": _subword_nmt,
    "wordpiece": _wordpiece,
    "unigram": lambda recipe: _raw_text(recipe, Model.UNIGRAM, SpecFlag.RUNNING_SCORE),
    "char": lambda recipe: _raw_text(recipe, Model.BPE, SpecFlag.CHARACTERS_ONLY),
}


def recipe_for(model: str, options: dict[str, Any]) -> Recipe:
    if not isinstance(model, str) or model not in MODELS:
        raise ArgumentError(f"there is no model {model!r}; the models are {', '.join(MODELS)}")
    recipe = Recipe(options)
    recipe.spec.normalizers = recipe.take_normalizers()
    MODELS[model](recipe)
    recipe.take_objective()
    recipe.last_specials = recipe.missing_specials()
    recipe.take_digits()
    recipe.take_learning_options(f"the model {model!r}")
    return recipe
