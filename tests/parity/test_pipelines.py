"""Pipelines that none of the downloaded vocabularies has."""

import json
import random

import pytest
import sentencepiece
import tokenizers
from hypothesis import given, settings
from tokenizers import AddedToken, Regex, decoders, normalizers, processors
from tokenizers import pre_tokenizers as splitters

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer
from pybpe._core import encode_cut_texts
from pybpe.spec import SpecFlag
from tests.test_seams import cut_at_every_seam

from .compare import assert_same
from .pipelines import ADDED_TEXTS, BYTE_TOKENS, SPECIALS, any_pipeline, character_map, trained
from .references import LLAMA3_PATTERN, SentencePiece, Tokenizers
from .texts import FRAGMENTS, HARD_TEXTS, mixed_text

BYTES = splitters.ByteLevel.alphabet()


def llama2():
    """Has no splitter, so its merges run across spaces."""
    spaces = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    built = trained("BPE", spaces, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    built.decoder = decoders.Sequence(steps)
    built.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 1)])
    return built


def gemma():
    """Splits at spaces, though its normalizer has left none."""
    steps = normalizers.Replace(" ", "▁"), splitters.Split(" ", "merged_with_previous")
    built = trained("BPE", *steps, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    built.add_tokens([AddedToken(text, normalized=False) for text in ("\n", "\n\n", "▁▁", "<b>")])
    return built


def qwen():
    split = splitters.Split(Regex(LLAMA3_PATTERN.replace("{1,3}", "")), "isolated")
    steps = splitters.Sequence([split, splitters.ByteLevel(add_prefix_space=False, use_regex=False)])
    built = trained("BPE", normalizers.NFC(), steps, BYTES)
    built.decoder = decoders.ByteLevel()
    return built


def clip():
    tidy = [normalizers.NFC(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Lowercase()]
    words = Regex(r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+")
    steps = [splitters.Split(words, "removed", invert=True), splitters.ByteLevel(add_prefix_space=False)]
    options = {"end_of_word_suffix": "</w>", "unk_token": "<unk>"}
    built = trained("BPE", normalizers.Sequence(tidy), splitters.Sequence(steps), BYTES, **options)
    built.decoder = decoders.ByteLevel()
    built.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1), False, False)
    return built


def converted_sentencepiece():
    """As transformers writes mT5, NLLB and their like."""
    steps = [character_map(), normalizers.Strip(left=False), normalizers.Replace(Regex(" {2,}"), "▁")]
    built = trained("Unigram", normalizers.Sequence(steps), splitters.Metaspace(), unk_id=0)
    built.decoder = decoders.Metaspace()
    return built


def added_tokens():
    built = qwen()
    built.add_special_tokens([AddedToken("<mask>", rstrip=True), AddedToken("[MASK]", lstrip=True)])
    built.add_tokens([AddedToken("he", single_word=True), AddedToken("a ", lstrip=True, rstrip=True), "Ġand"])
    return built


def normalized_added_tokens():
    built = trained("WordPiece", normalizers.Lowercase(), splitters.Whitespace(), **WORDPIECE)
    built.add_tokens(["Ab", "XMLNode"])
    return built


def merges_with_spaces():
    return trained("BPE", unk_token="<unk>")


def repeated_merge():
    ids = {text: id for id, text in enumerate(["<unk>", "a", "e", "s", "ae", "es"])}
    model = {"type": "BPE", "unk_token": "<unk>", "vocab": ids, "merges": ["a e", "e s", "a e"]}
    return json.dumps({"model": model})


WORDPIECE = {"unk_token": "<unk>", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
BUILDERS = [llama2, gemma, qwen, clip, converted_sentencepiece, added_tokens, normalized_added_tokens]
BUILDERS += [merges_with_spaces, repeated_merge]


def load_both(built, path):
    path.write_text(built if isinstance(built, str) else built.to_str(), encoding="utf-8")
    return Tokenizer.from_file(path), Tokenizers(tokenizers.Tokenizer.from_file(str(path)))


@pytest.fixture(scope="module", params=BUILDERS)
def both(request, tmp_path_factory):
    return load_both(request.param(), tmp_path_factory.mktemp("built") / "tokenizer.json")


def test_hard_texts(both):
    for text in [*HARD_TEXTS, "aes"]:
        assert_same(*both, text, match_special=True)


def test_a_long_text(both):
    text = "  ".join(text for corpus in CORPORA for text in documents(corpus, 15_000))
    assert_same(*both, text, match_special=True)


@pytest.mark.parametrize("build", [llama2, gemma, qwen, converted_sentencepiece])
def test_well_known_pipelines_have_seams(build, tmp_path):
    tok, _ = load_both(build(), tmp_path / "tokenizer.json")
    assert tok._compiled.find_seam(documents("english", 3000)[0], 100) < 200


@pytest.mark.parametrize(
    ("splitter", "expected"),
    [(splitters.Metaspace(), ["one", " two", "   three", " \t"]), (splitters.WhitespaceSplit(), None)],
)
def test_seams_before_spaces_that_may_become_a_mark(splitter, expected, tmp_path):
    built, text = converted_sentencepiece(), "one two   three \t"
    built.pre_tokenizer = splitter
    tok, _ = load_both(built, tmp_path / "tokenizer.json")
    parts, cuts = cut_at_every_seam(tok, text)
    assert parts == (expected or [text])
    assert encode_cut_texts(tok, parts, cuts).ids == built.encode(text).ids


@settings(max_examples=40)
@given(mixed_text(*ADDED_TEXTS, *SPECIALS))
def test_random_text(both, text):
    assert_same(*both, text, match_special=True)


@pytest.mark.parametrize("seed", range(60))
def test_random_components(seed, tmp_path):
    chance = random.Random(seed)
    built = any_pipeline(chance)
    tok, owner = load_both(built, tmp_path / "tokenizer.json")
    tok.save(tmp_path / "again.json")
    again = Tokenizers(tokenizers.Tokenizer.from_file(str(tmp_path / "again.json")))
    spec = tok.spec()
    affixed = bool(spec.prefix or spec.suffix)
    plain_bytes = spec.flags & SpecFlag.BYTE_LEVEL and not (affixed or spec.normalizers)
    # Off the path that it was made for, tokenizers trims offsets by spellings that are not the text's.
    # There the offsets are compared without the post-processor, which is what trims.
    trims_by_spelling = spec.flags & SpecFlag.TRIM_OFFSETS and not plain_bytes
    built.post_processor = None
    untrimmed = load_both(built, tmp_path / "untrimmed.json")
    parts = FRAGMENTS + 10 * (ADDED_TEXTS + SPECIALS) + 100 * [" "]
    for _ in range(40):
        first, second = ("".join(chance.choices(parts, k=8)) for _ in range(2))
        match_special = chance.random() < 0.5
        # tokenizers also counts a prefix or suffix that falls back to bytes as text.
        affix_in_bytes = affixed and set(BYTE_TOKENS) & set(owner.encoding(first, match_special).tokens)
        offsets = not affix_in_bytes
        assert_same(tok, owner, first, match_special=match_special, offsets=offsets and not trims_by_spelling)
        if trims_by_spelling:
            assert_same(*untrimmed, first, match_special=match_special, offsets=offsets)
        pair, expected = tok.encode(first, second, allowed_special="all"), owner.encoding(first, True, second)
        assert (pair, pair.type_ids.tolist()) == (expected.ids, expected.type_ids)
        assert again.encoding(first, True, second).ids == expected.ids
        assert again.decode(expected.ids) == owner.decode(expected.ids)


def test_first_mark_after_an_added_token_inside_the_first_character(tmp_path):
    built = trained("BPE", normalizers.NFKC(), splitters.Metaspace(prepend_scheme="first"), unk_token="<unk>")
    built.add_tokens(["f"])
    for text in "\ufb01t", "fit", "a\ufb01t":
        assert_same(*load_both(built, tmp_path / "tokenizer.json"), text)


def columns(tokens):
    return list(zip(tokens, tokens.offsets.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(80))
def test_random_components_in_windows(seed, tmp_path):
    """A small max_length makes windows a few characters long."""
    chance = random.Random(seed)
    tok, _ = load_both(any_pipeline(chance), tmp_path / "tokenizer.json")
    options = {"allowed_special": "all", "add_special_tokens": False, "offsets": True}
    for _ in range(40):
        text = "".join(chance.choices([*chance.sample(FRAGMENTS, 6), *SPECIALS, *" e1."], k=40))
        whole = tok.encode(text, word_ids=True, **options)
        parts, cuts = cut_at_every_seam(tok, text)
        assert (
            encode_cut_texts(tok, parts, cuts, allowed_special="all", add_special_tokens=False).ids == whole
        )
        for n in 1, 3, 8, 13:
            head = tok.encode(text, word_ids=True, max_length=n, **options)
            tail = tok.encode(text, max_length=n, truncation_side="left", **options)
            assert (columns(head), columns(tail)) == (columns(whole)[:n], columns(whole)[-n:])
            assert head.word_ids.tolist() == whole.word_ids.tolist()[:n]


@pytest.mark.parametrize(
    ("normalizer", "splitter", "text"),
    [
        (None, splitters.Digits(individual_digits=True), "7" * 40_000),
        (normalizers.Strip(), None, ("x" * 12_289 + " " * 7000 + "<s>") * 2),
    ],
    ids=["digits", "stripped"],
)
def test_word_ids_across_windows(normalizer, splitter, text, tmp_path):
    built = trained("BPE", normalizer, splitter, "7x", unk_token="<unk>")
    tok, _ = load_both(built, tmp_path / "tokenizer.json")
    assert (
        tok.encode(text, allowed_special="all", word_ids=True).word_ids.tolist()
        == built.encode(text).word_ids
    )


@pytest.mark.parametrize("model", ["unigram", "bpe", "char"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False},
        {"add_dummy_prefix": False, "split_by_whitespace": False, "unk_surface": "?"},
        {"treat_whitespace_as_suffix": True, "normalization_rule_name": "nmt_nfkc_cf"},
        {"user_defined_symbols": ["<mask>", "he", "\ufb02", "▁low", "\n"], "control_symbols": ["[SEP]", "?"]},
    ],
    ids=lambda options: next(iter(options), "defaults"),
)
def test_sentencepiece_options(model, options, tmp_path):
    lines = iter(documents("english", 4000)[0].splitlines() + HARD_TEXTS[5:15])
    common = {"vocab_size": 600, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2}
    with (tmp_path / "own.model").open("wb") as file:
        train = sentencepiece.SentencePieceTrainer.train
        train(sentence_iterator=lines, model_writer=file, model_type=model, **common, **options)
    tok = Tokenizer.from_file(tmp_path / "own.model")
    tok.save(tmp_path / "again.model")
    for owner in (SentencePiece(tmp_path / "own.model"), SentencePiece(tmp_path / "again.model")):
        for text in HARD_TEXTS:
            assert_same(tok, owner, text)
