"""Decoder steps and their chains against tokenizers and sentencepiece, on ids in any order."""

import io
import itertools
import random
import re

import pytest
import sentencepiece
import tokenizers
from tokenizers import decoders

from asv_bench.benchmarks.data import documents
from pybpe import Tokenizer
from pybpe.errors import LimitError, UnsupportedError
from pybpe.spec import Decode, Model, Spec, SpecFlag, Step, TokenFlag

TOKENS = [
    *["a", "b", "é", " ", "  a ", " do not", "do not", ".", "'", "n't", "'s", "' ", "a" * 40],
    *["▁", "▁▁", "▁a", "a▁b", "##", "##a", "a</w>", "a</w>b", "</", "w>", "Ġa", "Ġ", "Ã", "©", "Ġ中"],
    *["<0x41>", "<0x0a>", "<0x20>", "<s>"],
]
STEPS = {
    "Replace": decoders.Replace("▁", " "),
    "ReplaceSuffix": decoders.Replace("</w>", " "),
    "ReplaceOverlapping": decoders.Replace("aa", "b"),
    "ByteFallback": decoders.ByteFallback(),
    "Fuse": decoders.Fuse(),
    "Strip": decoders.Strip(" ", 1, 0),
    "StripWide": decoders.Strip("▁", 2, 0),
    "StripEnd": decoders.Strip("a", 0, 2),
    "Metaspace": decoders.Metaspace(),
    "MetaspaceNever": decoders.Metaspace(prepend_scheme="never"),
    "WordPiece": decoders.WordPiece(),
    "WordPieceRaw": decoders.WordPiece(cleanup=False),
    "BPEDecoder": decoders.BPEDecoder(),
    "ByteLevel": decoders.ByteLevel(),
}


def both(tmp_path, names):
    reference = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({token: id for id, token in enumerate(TOKENS)}, "a")
    )
    reference.add_special_tokens(["<s>"])
    if names:
        reference.decoder = decoders.Sequence([STEPS[name] for name in names])
    reference.save(str(tmp_path / "tokenizer.json"))
    return Tokenizer.from_file(tmp_path / "tokenizer.json"), reference


def streamed(tokenizer, ids, **options):
    stream = tokenizer.decode_stream(**options)
    return [*map(stream.step, ids), stream.flush()]


def compare(ours, reference, rounds):
    generator = random.Random(0)
    for _ in range(rounds):
        ids = generator.choices(range(len(TOKENS)), k=generator.randint(1, 5))
        skip = generator.random() < 0.5
        try:
            expected = reference.decode(ids, skip_special_tokens=skip)
        except BaseException as error:  # tokenizers panics when it strips the end of a short token
            assert type(error).__name__ == "PanicException"
            continue
        assert ours.decode(ids, skip_special_tokens=skip) == expected, [TOKENS[id] for id in ids]
        assert "".join(streamed(ours, ids, skip_special_tokens=skip)) == expected


@pytest.mark.parametrize(
    "chain",
    [
        "",
        *STEPS,
        "Replace ByteFallback Fuse Strip",
        "Replace ByteFallback Fuse",
        "ByteFallback Metaspace",
        "Metaspace ByteFallback Fuse",
        "ByteLevel ReplaceSuffix Strip StripEnd",
        "Fuse StripWide Replace WordPiece",
    ],
)
def test_usual_chains(tmp_path, chain):
    compare(*both(tmp_path, chain.split()), rounds=1500)


def test_every_pair_of_steps_is_exact_or_refused(tmp_path):
    refused = set()
    for chain in itertools.product(STEPS, repeat=2):
        try:
            compare(*both(tmp_path, chain), rounds=100)
        except (UnsupportedError, LimitError) as error:
            assert "is not supported after" in str(error)
            refused.add(chain[0])
    assert refused == {"ByteFallback", "Fuse", "ByteLevel"}


@pytest.mark.parametrize("dummy_prefix", [False, True])
@pytest.mark.parametrize("squeeze", [False, True])
def test_sentencepiece(tmp_path, dummy_prefix, squeeze):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(documents("english", 20_000)).splitlines()),
        model_writer=model,
        model_type="bpe",
        vocab_size=400,
        byte_fallback=True,
        add_dummy_prefix=dummy_prefix,
        remove_extra_whitespaces=squeeze,
        user_defined_symbols=["▁▁", "a▁b"],
        minloglevel=2,
    )
    (tmp_path / "tokenizer.model").write_bytes(model.getvalue())
    ours = Tokenizer.from_file(tmp_path / "tokenizer.model")
    reference = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = ["<unk>", "<s>", "▁", "▁▁", "a▁b", "▁t", "e", "<0x20>", "<0xE2>", "<0x96>", "<0x81>", "<0xF0>"]
    generator = random.Random(0)
    for _ in range(5000):
        chosen = generator.choices(pieces, k=generator.randint(0, 5))
        if re.search("<0x..>(<s>)+<0x", "".join(chosen)):  # pybpe joins the bytes around a control token
            continue
        ids = [reference.piece_to_id(piece) for piece in chosen]
        assert ours.decode(ids) == "".join(streamed(ours, ids)) == reference.decode(ids), chosen


def tokenizer_of(tokens, *steps, flags=0):
    spec = Spec(Model.BPE, flags)
    spec.tokens, spec.decoders = tokens, list(steps)
    return Tokenizer(spec)


def test_byte_level_mends_as_python_does():
    tokenizer = tokenizer_of([bytes([byte]) for byte in range(256)], flags=SpecFlag.BYTE_LEVEL)
    edges = b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe1\xed\xf0\xf1\xf4\xf5"
    for ids in itertools.product(edges, repeat=4):
        assert tokenizer.decode(ids) == bytes(ids).decode(errors="replace")
    assert streamed(tokenizer, "é😀".encode() + b"\xe4\xb8") == ["", "é", "", "", "", "😀", "", "", "\ufffd"]


def test_byte_fallback_keeps_whole_characters_next_to_stray_bytes():
    tokenizer = tokenizer_of([b"<0xE4>", b"<0xB8>", b"<0xAD>"], Step(Decode.BYTE_FALLBACK))
    assert tokenizer.decode([0, 1, 2, 0, 1]) == "中\ufffd\ufffd"


def test_end_of_word_symbol_is_a_gap_between_words():
    tokenizer = tokenizer_of([b"a", b"_", b"\xff", b"a\xff"], flags=SpecFlag.END_OF_WORD_SYMBOL)
    assert tokenizer.decode([3, 1, 2, 0, 3]) == "a _ aa"
    assert streamed(tokenizer, [3, 0, 3]) == ["a", " a", "a", ""]


def test_long_input_keeps_its_state_between_blocks(tmp_path):
    ids = random.Random(0).choices(range(len(TOKENS)), k=50_000)
    for chain in ["BPEDecoder"], ["ByteLevel", "ReplaceSuffix", "Strip"], ["WordPiece"]:
        ours, reference = both(tmp_path, chain)
        assert ours.decode(ids, skip_special_tokens=True) == reference.decode(ids)


def test_decoders_that_blow_up_text_are_refused():
    with pytest.raises(LimitError, match="times as long"):
        tokenizer_of([b"a"], *[Step(Decode.REPLACE, pattern=b"a", text=b"aa")] * 9)


def test_the_dummy_space_goes_after_a_token_that_is_not_an_added_one():
    spec = Spec(Model.WORD_LEVEL)
    spec.tokens = [b"?", b"a", b"|", b" b"]
    spec.token_flags = {0: TokenFlag.UNKNOWN, 2: TokenFlag.BEFORE_DUMMY}
    spec.decoders = [Step(Decode.FUSE)]
    tok, ids = Tokenizer(spec), [1, 2, 3, 3]
    stream = tok.decode_stream()
    assert tok.decode(ids) == "".join(map(stream.step, ids)) + stream.flush() == "a|b b"
