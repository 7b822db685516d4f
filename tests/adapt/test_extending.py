import random

import pytest
import tiktoken
from tiktoken.load import load_tiktoken_bpe

from pybpe import Tokenizer
from pybpe.errors import ArgumentError, UnsupportedError

EAST_ASIAN = ["Han", "Hiragana", "Katakana", "Hangul"]
TYPOGRAPHY = "“Naïve” — it’s 5 °C… ™ © € → · × ½ µ ﬁ 😀 ❤️ e\u0301"


@pytest.mark.parametrize("name", ["gpt2.json", "cl100k_base.tiktoken", "llama3.tiktoken", "mistral-v1.model"])
def test_a_script_gains_tokens_and_english_keeps_its_ids(name, load, english, cjk, ids_elsewhere):
    old, others = load(name), [*english, TYPOGRAPHY]
    new = old.extend(cjk[::2] + english + [TYPOGRAPHY] * 500, new_tokens=1000, script=EAST_ASIAN)
    assert new.vocab_size == old.vocab_size + 1000
    assert new.spec().tokens[: old.vocab_size] == old.spec().tokens
    assert new.special_tokens == old.special_tokens
    assert new.encode_batch(others).tolist() == old.encode_batch(others).tolist()

    held_out = cjk[1::2]
    ids = new.encode_batch(held_out).tolist()
    assert sum(map(len, ids)) < 0.9 * sum(old.count_batch(held_out))
    assert new.decode_batch(ids) == held_out
    assert ids_elsewhere(new, name, held_out) == ids


def test_ranks_load_in_tiktoken(load, cjk, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    new = load("cl100k_base.tiktoken").extend(cjk, new_tokens=500)
    new.save(tmp_path / "new.tiktoken")
    reference = tiktoken.Encoding(
        "new",
        pat_str=new.spec().splitters[0].pattern.decode(),
        mergeable_ranks=load_tiktoken_bpe(str(tmp_path / "new.tiktoken")),
        special_tokens=new.special_tokens,
    )
    assert reference.encode_ordinary_batch(cjk) == new.encode_batch(cjk).tolist()


@pytest.mark.parametrize("options", [{}, {"model": "char-bpe", "end_of_word": "_"}])
def test_going_on_equals_training_in_one_go(options, english):
    first = Tokenizer.train(english, vocab_size=600, **options)
    whole = Tokenizer.train(english, vocab_size=900, **options)
    assert first.extend(english, new_tokens=300).merges == whole.merges


@pytest.mark.parametrize(
    ("script", "first"), [("Cyrillic", 0x430), ("Thai", 0xE01), ("devanagari", 0x915), ("Adlam", 0x1E922)]
)
def test_bytes_become_whole_words_of_a_script(script, first):
    rng = random.Random(0)
    words = ["".join(chr(first + rng.randrange(20)) for _ in range(4)) for _ in range(30)]
    text = " ".join(rng.choices([*words, "plain", "été", "—"], k=3000))
    old = Tokenizer.train("ab", vocab_size=256)
    with pytest.warns(UserWarning, match="no more tokens"):
        new = old.extend(text, new_tokens=1000, script=script)
    assert new.count_batch([" " + word for word in words]) == [1] * 30
    assert new.encode(TYPOGRAPHY + " plain été") == old.encode(TYPOGRAPHY + " plain été")


def test_a_words_suffix_is_of_no_script(english):
    old = Tokenizer.train(english, vocab_size=500, model="subword-nmt")
    assert old.extend("да да да", new_tokens=5, script="Cyrillic").tokenize("да") == ["да</w>"]


def test_digits_stay_apart_where_they_were(load, english):
    old = load("mistral-v1.model")
    new = old.extend([*english, "2024 " * 1000], new_tokens=200)
    assert new.encode("in 2024") == old.encode("in 2024")


def test_reads_files(load, tmp_path):
    (tmp_path / "words.jsonl").write_text('{"body": "zyzzyva"}\n')
    new = load("gpt2.json").extend(files=tmp_path / "words.jsonl", field="body", new_tokens=2)
    assert new.count("zyzzyva") == load("gpt2.json").count("zyzzyva") - 2


def test_refusals(load):
    with pytest.raises(UnsupportedError, match="with_tokens"):
        load("bert-uncased.json").extend("text", new_tokens=1)
    with pytest.raises(ArgumentError, match="'Hindi' is no Unicode script"):
        load("gpt2.json").extend("text", new_tokens=1, script="Hindi")
    with pytest.raises(ArgumentError, match="new_tokens must"):
        load("gpt2.json").extend("text", new_tokens=-1)


@pytest.mark.parametrize("name", ["smollm2.json", "modernbert.json", "mistral-v1.model"])
@pytest.mark.parametrize("new_tokens", [0, 1, 3])
def test_a_few_tokens_fit_though_the_alphabet_has_gaps(name, new_tokens, load):
    old = load(name)
    new = old.extend("zyzzyva qoph \x04\x06 𐤀𐤁𐤂𐤃𐤄", new_tokens=new_tokens)
    assert new.vocab_size == old.vocab_size + new_tokens


def test_only_bytes_that_the_text_holds_are_added(load):
    old = load("smollm2.json")
    assert old.extend("zyzzyva", new_tokens=1).count("zyzzyva") == old.count("zyzzyva") - 1
    assert old.extend("a\x04", new_tokens=1).token_bytes(old.vocab_size) == b"\x04"


def test_the_commonest_new_letters_are_added():
    old = Tokenizer.train("ab ab", model="subword-nmt", vocab_size=6)
    assert old.extend("yyy yy x z", new_tokens=2).tokenize("yy x") == ["y", "y</w>", "<unk>"]
    with pytest.raises(ArgumentError, match="new_tokens is 1, but"):
        old.extend("ab", new_tokens=1, special_tokens=["<a>", "<b>"])
