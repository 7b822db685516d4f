"""Small tokenizers built with tokenizers, from any of its components."""

import functools
import json

import tokenizers
from tokenizers import AddedToken, Regex, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

from asv_bench.benchmarks.data import documents, vocabulary

from .references import LLAMA3_PATTERN
from .texts import HARD_TEXTS

BEHAVIOURS = ("removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous")
SCHEMES = ("always", "first", "never")
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
SPECIALS = ["<unk>", "<s>", "</s>"]
ADDED_TEXTS = ["<mask>", "he", "Ab", " t", "a ", "  ", "\n", "犬", "▁low", "0."]


@functools.cache
def character_map():
    return tokenizers.Tokenizer.from_file(str(vocabulary("t5.json"))).normalizer


def any_normalizer(chance):
    def flag():
        return chance.random() < 0.5

    plain = (normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD, normalizers.Nmt)
    return chance.choice(
        [
            *(kind() for kind in (*plain, normalizers.Lowercase, normalizers.StripAccents)),
            normalizers.Strip(flag(), flag()),
            normalizers.BertNormalizer(flag(), flag(), chance.choice([None, True, False]), flag()),
            normalizers.Replace(chance.choice([" ", "``", "es", "e"]), chance.choice(["▁", "", " ", "e e"])),
            normalizers.Replace(
                Regex(chance.choice([r"\s+", " {2,}", r"\d", r"\W$"])), chance.choice([" ", "▁"])
            ),
            normalizers.Prepend(chance.choice(["▁", " "])),
            character_map(),
        ]
    )


def any_splitter(chance):
    def flag():
        return chance.random() < 0.5

    patterns = [" ", "e", "es", *map(Regex, (r"\s+", r"\w+", r"\d{1,3}+", r"[.,]|$", r"a*", LLAMA3_PATTERN))]
    return chance.choice(
        [
            splitters.Whitespace(),
            splitters.WhitespaceSplit(),
            splitters.BertPreTokenizer(),
            splitters.ByteLevel(add_prefix_space=flag(), use_regex=flag()),
            splitters.Metaspace(prepend_scheme=chance.choice(SCHEMES), split=flag()),
            splitters.Metaspace(chance.choice("▁_"), prepend_scheme=chance.choice(SCHEMES), split=flag()),
            splitters.Split(chance.choice(patterns), chance.choice(BEHAVIOURS), invert=flag()),
            splitters.Split(chance.choice(patterns), chance.choice(BEHAVIOURS)),
            splitters.Punctuation(chance.choice(BEHAVIOURS)),
            splitters.Digits(flag()),
            splitters.CharDelimiterSplit(chance.choice(" e犬")),
            splitters.FixedLength(chance.randrange(1, 6)),
        ]
    )


def any_decoder(chance):
    stripped = decoders.Strip(" ", 1, 0)
    return chance.choice(
        [
            None,
            decoders.ByteLevel(),
            decoders.Metaspace(prepend_scheme=chance.choice(SCHEMES)),
            decoders.WordPiece(cleanup=chance.random() < 0.5),
            decoders.BPEDecoder(),
            decoders.Fuse(),
            decoders.Sequence(
                [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), stripped]
            ),
            decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()]),
            decoders.Sequence([decoders.ByteLevel(), decoders.Replace("</w>", " "), stripped]),
        ]
    )


def any_processor(chance):
    first, last = ("<s>", 1), ("</s>", 2)
    template = processors.TemplateProcessing("<s> $A", "$B:1 </s>:2 $A </s>", special_tokens=[first, last])
    trim = processors.ByteLevel(trim_offsets=True, add_prefix_space=chance.random() < 0.5)
    kinds = [processors.BertProcessing(last, first), processors.RobertaProcessing(last, first), template]
    return chance.choice([None, trim, processors.Sequence([trim, template]), *kinds])


def trained(model, normalizer=None, splitter=None, alphabet=(), **options):
    """Learns a few hundred tokens; `options` become fields of the model."""
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    affixes = {name: value for name, value in options.items() if name.endswith(("_prefix", "_suffix"))}
    trainer = trainers.BpeTrainer(
        vocab_size=700,
        special_tokens=SPECIALS,
        initial_alphabet=[*alphabet, "▁"],
        show_progress=False,
        **affixes,
    )
    lines = HARD_TEXTS[:20] + documents("english", 3000)[0].splitlines()
    tokenizer.train_from_iterator(lines, trainer)
    file = json.loads(tokenizer.to_str())
    file["model"].update(type=model, **options)
    ids = file["model"]["vocab"]
    if options.get("byte_fallback"):
        ids.update({text: id for id, text in enumerate(BYTE_TOKENS, len(ids))})
    if model == "Unigram":
        file["model"]["vocab"] = [[text, -3 - id % 37 / 7] for text, id in ids.items()]
    return tokenizers.Tokenizer.from_str(json.dumps(file))


def any_pipeline(chance):
    def flag():
        return chance.random() < 0.5

    normalizer = normalizers.Sequence([any_normalizer(chance) for _ in range(chance.randrange(3))])
    steps = [any_splitter(chance) for _ in range(chance.randrange(3))]
    affixes = chance.choice([{}, {}, {"continuing_subword_prefix": "##"}, {"end_of_word_suffix": "</w>"}])
    bpe = {"unk_token": "<unk>", "fuse_unk": flag(), "ignore_merges": flag(), **affixes}
    wordpiece = {"continuing_subword_prefix": "##", "max_input_chars_per_word": chance.choice([5, 100])}
    model, options = chance.choice(
        [
            ("BPE", {**bpe, "alphabet": splitters.ByteLevel.alphabet()}),
            ("BPE", {**bpe, "byte_fallback": flag()}),
            ("WordPiece", {"unk_token": "<unk>", **wordpiece}),
            ("Unigram", {"unk_id": 0, "byte_fallback": flag()}),
            ("WordLevel", {"unk_token": "<unk>"}),
        ]
    )
    if "alphabet" in options:
        steps.append(splitters.ByteLevel(add_prefix_space=flag(), use_regex=flag()))
    tokenizer = trained(model, normalizer, splitters.Sequence(steps), **options)
    tokenizer.decoder = decoders.ByteLevel() if "alphabet" in options and flag() else any_decoder(chance)
    tokenizer.post_processor = any_processor(chance)
    for text in chance.sample(ADDED_TEXTS, chance.randrange(3)):
        switches = {name: flag() for name in ("single_word", "lstrip", "rstrip")}
        # tokenizers cannot match a token that normalizes to nothing.
        normalized = flag() and bool(normalizer.normalize_str(text))
        tokenizer.add_tokens([AddedToken(text, normalized=normalized, **switches)])
    return tokenizer
