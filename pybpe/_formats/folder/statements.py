"""A config's keys that change the pipeline, applied as transformers' classes apply them.

A key that the config lacks changes nothing, so a tokenizer.json holds wherever the config is silent.
"""

from __future__ import annotations

from pybpe._formats.document import Node
from pybpe._formats.folder.pipelines import named_id, sentinel_tokens, show_control_tokens, wrap_pairs
from pybpe.errors import DataError, UnsupportedError
from pybpe.spec import FIRST_TEXT, SPACE, Decode, Normalize, Spec, SpecFlag, Split, Step, StepFlag
from pybpe.spec._roles import special_ids
from pybpe.spec._settings import config_of
from pybpe.spec._tokens import find_id


def _switched(flags: int, flag: int, on: bool) -> int:
    return flags | flag if on else flags & ~flag


def _include(steps: list[Step], wanted: list[Step], on: bool, place: int) -> None:
    """Makes sure that `steps` has the wanted ones, if need be at `place`, or that it has none of them."""
    if not on:
        steps[:] = [step for step in steps if step not in wanted]
    elif wanted[-1] not in steps:
        steps[place:place] = [step for step in wanted if step not in steps]


def _token_id(spec: Spec, key: str, text: str) -> int:
    if (id := find_id(spec, text)) is None:
        raise DataError(f"{key} asks for the token {text!r}, which the vocabulary lacks")
    return id


# ---- Normalizers


def bert_normalizer(spec: Spec, config: Node) -> None:
    for step in spec.normalizers:
        if step.kind != Normalize.BERT:
            continue
        was_lower = bool(step.flags & StepFlag.LOWERCASE)
        lower = config.get("do_lower_case", bool, was_lower)
        step.flags = _switched(step.flags, StepFlag.LOWERCASE, lower)
        if lower != was_lower or "strip_accents" in config.fields:  # null means: as for lower case
            step.flags = _switched(
                step.flags, StepFlag.STRIP_ACCENTS, config.get("strip_accents", bool, lower)
            )
        if config.has("tokenize_chinese_chars"):
            step.flags = _switched(
                step.flags, StepFlag.PAD_CHINESE, config.get("tokenize_chinese_chars", bool)
            )


def _place_before(spec: Spec, *kinds: int) -> int:
    return next((place for place, step in enumerate(spec.normalizers) if step.kind in kinds), 0)


def lowercase(spec: Spec, config: Node) -> None:
    if config.has("do_lower_case"):
        place = _place_before(spec, Normalize.PRECOMPILED)
        _include(spec.normalizers, [Step(Normalize.LOWERCASE)], config.get("do_lower_case", bool), place)


def accents(spec: Spec, config: Node) -> None:
    if config.has("keep_accents"):
        steps = [Step(Normalize.NFKD), Step(Normalize.STRIP_ACCENTS)]
        place = _place_before(spec, Normalize.LOWERCASE, Normalize.PRECOMPILED)
        _include(spec.normalizers, steps, not config.get("keep_accents", bool), place)


# ---- The space before a text


def byte_level_prefix(spec: Spec, config: Node) -> None:
    if config.has("add_prefix_space") and spec.flags & SpecFlag.BYTE_LEVEL:
        place = max(len(spec.splitters) - 1, 0)  # before GPT-2's pattern
        _include(spec.splitters, [Step(Split.PREFIX_SPACE)], config.get("add_prefix_space", bool), place)


def qwen_prefix(spec: Spec, config: Node) -> None:
    """Qwen's class adds the space after its pattern has run, and so to every word."""
    if config.has("add_prefix_space") and spec.flags & SpecFlag.BYTE_LEVEL:
        on = config.get("add_prefix_space", bool)
        _include(spec.splitters, [Step(Split.PREFIX_SPACE)], on, len(spec.splitters))


def trimming(spec: Spec, config: Node) -> None:
    if config.has("trim_offsets"):
        spec.flags = _switched(spec.flags, SpecFlag.TRIM_OFFSETS, config.get("trim_offsets", bool))
    if config.has("add_prefix_space"):
        keeps = config.get("add_prefix_space", bool) and bool(spec.flags & SpecFlag.TRIM_OFFSETS)
        spec.flags = _switched(spec.flags, SpecFlag.KEEP_FIRST_SPACE, keeps)


def metaspace_prefix(spec: Spec, config: Node) -> None:
    for step in spec.splitters + spec.decoders:
        if step.kind in (Split.METASPACE, Decode.METASPACE) and config.has("add_prefix_space"):
            step.flags &= ~StepFlag.FIRST_ONLY
            step.flags = _switched(step.flags, StepFlag.LEFT, config.get("add_prefix_space", bool))


def deberta_splits(spec: Spec, config: Node) -> None:
    if config.has("split_by_punct"):
        _include(spec.splitters, [Step(Split.PUNCTUATION)], config.get("split_by_punct", bool), 0)
    for step in spec.splitters:
        if step.kind == Split.METASPACE and config.has("add_prefix_space"):
            step.flags = _switched(step.flags, StepFlag.FIRST_ONLY, not config.get("add_prefix_space", bool))


def llama_prefix(spec: Spec, config: Node) -> None:
    """`add_prefix_space` puts a space before a text, and `legacy` after each added token too."""
    steps = spec.normalizers + spec.splitters
    usual = (Normalize.SENTENCEPIECE, Normalize.PREPEND, Normalize.REPLACE, Split.METASPACE)
    if not (config.has("legacy") or config.has("add_prefix_space")) or any(
        s.kind not in usual for s in steps
    ):
        return
    had_prefix = any(step.kind == Normalize.PREPEND or step.flags & StepFlag.LEFT for step in steps)
    prefix = config.get("add_prefix_space", bool, had_prefix)
    where = StepFlag.LEFT | (0 if config.get("legacy", bool, False) else StepFlag.FIRST_ONLY)
    show_control_tokens(spec)
    spec.normalizers = []
    spec.splitters = [Step(Split.METASPACE, where if prefix else 0, text=SPACE)]
    spec.decoders = [
        Step(Decode.REPLACE, pattern=SPACE, text=b" "),
        Step(Decode.BYTE_FALLBACK),
        Step(Decode.FUSE),
        *([Step(Decode.STRIP, pattern=b" ")] if prefix else []),
    ]


def code_llama_prefix(spec: Spec, config: Node) -> None:
    """As Llama's class, but with no use for `legacy`."""
    llama_prefix(spec, Node({"add_prefix_space": config.fields.get("add_prefix_space")}))


# ---- Special tokens


def sentinels(spec: Spec, config: Node) -> None:
    listed = config_of(spec)["additional_special_tokens"]
    if not any(text.startswith("<extra_id_") for text in listed):
        listed += filter(special_ids(spec).__contains__, sentinel_tokens(config))


def _mark_language(spec: Spec, language: str, comes_last: bool) -> None:
    code, end = _token_id(spec, "src_lang", language), named_id(spec, "eos_token")
    wrap_pairs(spec, [] if comes_last else [code], [end, code] if comes_last else [end])


def nllb_language(spec: Spec, config: Node) -> None:
    """The published tokenizer.json has <unk> where the class puts the language, so this always applies."""
    _mark_language(spec, config.get("src_lang", str, "eng_Latn"), config.get("legacy_behaviour", bool, False))


def mbart_language(spec: Spec, config: Node) -> None:
    if config.has("src_lang"):
        _mark_language(spec, config.get("src_lang", str), comes_last=True)


def mbart50_language(spec: Spec, config: Node) -> None:
    if config.has("src_lang"):
        _mark_language(spec, config.get("src_lang", str), comes_last=False)


def whisper_prompt(spec: Spec, config: Node) -> None:
    if not any(map(config.has, ("language", "task", "predict_timestamps"))):
        return
    start = _token_id(spec, "Whisper's class", "<|startoftranscript|>")
    prompt = [start]
    if config.has("language"):
        prompt.append(_whisper_language(spec, config.get("language", str), start))
    if config.has("task"):
        prompt.append(_token_id(spec, "task", f"<|{config.get('task', str)}|>"))
    if not config.get("predict_timestamps", bool, False):
        prompt.append(_token_id(spec, "predict_timestamps", "<|notimestamps|>"))
    wrap_pairs(spec, prompt, [named_id(spec, "eos_token")], second_type=1)


def _whisper_language(spec: Spec, language: str, start: int) -> int:
    """A config may give a language's name. Its code then stands in the tokenizer.json saved with it."""
    if (id := find_id(spec, f"<|{language.lower()}|>")) is not None:
        return id
    tasks_start = _token_id(spec, "Whisper's class", "<|translate|>")
    for id, _ in spec.single_template:
        if id != FIRST_TEXT and start < id < tasks_start:
            return id
    raise UnsupportedError(f'language is {language!r}; write it as a code, such as "en"')
