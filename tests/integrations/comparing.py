"""Makes a call with and without pybpe under transformers, and compares all that can be seen of it."""

import contextlib
import random

import numpy

import pybpe
from asv_bench.benchmarks.data import documents, vocabulary
from pybpe._integrations.transformers import methods

from ..parity.texts import FRAGMENTS, HARD_TEXTS

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SENTENCE = "The tide turns at 6:45, so we'll moor the boat (unbelievably) before dark . Café über 東京"
WORDS = SENTENCE.split()
ENCODING_FIELDS = ("ids", "tokens", "offsets", "type_ids", "word_ids", "sequence_ids", "special_tokens_mask")


def load(name, **options):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name if "/" in name else vocabulary(name), **options)


def restore_originals():
    """Only transformers' own code runs from now on, even for a tokenizer that was accelerated."""
    methods.uninstall()


@contextlib.contextmanager
def patched():
    assert pybpe.patch_transformers()
    try:
        yield
    finally:
        pybpe.unpatch_transformers()


def plain(value):
    """Lists, tuples and arrays of each type must stay apart."""
    if isinstance(value, numpy.ndarray):
        return "array", value.dtype, value.shape, [plain(item) for item in value.tolist()]
    return (type(value), [plain(item) for item in value]) if isinstance(value, (list, tuple)) else value


def view(result):
    if not hasattr(result, "encodings"):
        return plain(result)
    seen = {"type": type(result), "keys": list(result), "n_sequences": result.n_sequences}
    seen |= {key: plain(value) for key, value in result.items()}
    # These three have a way of their own until the encodings have been asked for.
    for accessor in "word_ids", "sequence_ids", "tokens":
        seen[accessor] = [getattr(result, accessor)(row) for row in (0, -1)]
    seen["char_to_token"] = [result.char_to_token(0, place) for place in range(8)]
    seen["encodings"] = [[getattr(row, field) for field in ENCODING_FIELDS] for row in result.encodings]
    return seen


def outcome(tokenizer, call):
    try:
        seen = view(call(tokenizer))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in tokenizers is no Exception
        seen = type(error).__name__, str(error)
    backend = tokenizer.backend_tokenizer
    return seen, backend.truncation, backend.padding, backend.encode_special_tokens


def assert_same(tokenizer, call, description=None):
    with patched():
        found = outcome(tokenizer, call)
    restore_originals()
    assert found == outcome(tokenizer, call), description
    return found[0]


def status(tokenizer):
    with patched():
        return pybpe.transformers_status(tokenizer)


def any_text(chance, added):
    if chance.random() < 0.1:
        return chance.choice(HARD_TEXTS)[:200]
    is_hard = chance.random() < 0.5
    sources = [WORDS] * 4 + [added or WORDS] + [FRAGMENTS] * 3 * is_hard
    parts = [chance.choice(chance.choice(sources)) for _ in range(chance.randrange(14))]
    return "".join(part + chance.choice([" ", " ", " ", "", "  ", "\n"]) for part in parts)[
        : chance.choice([-1, 999])
    ]


def any_inputs(chance, added):
    def texts():
        return [any_text(chance, added) for _ in range(count)]

    count = chance.randrange(1, 4)
    return chance.choice(
        [
            lambda: {"text": texts()[0]},
            lambda: {"text": texts()},
            lambda: {"text": texts()[0], "text_pair": texts()[0]},
            lambda: {"text": tuple(texts()), "text_pair": texts()},
            lambda: {"text": list(zip(texts(), texts(), strict=True))},
            lambda: {"text": texts()[0].split(" "), "is_split_into_words": True},
            lambda: {"text": [text.split() for text in texts()], "is_split_into_words": True},
            lambda: {"text": texts(), "text_target": texts()},
        ]
    )()


def any_options(chance):
    choices = {
        "add_special_tokens": [False, True],
        "padding": [True, True, "max_length"],
        "truncation": [True, True, "only_first", "only_second", False],
        "max_length": [1, 3, 8, 8, 12, 13, 16, 24],
        "stride": [0, 1, 2],
        "pad_to_multiple_of": [4],
        "padding_side": ["left", "right"],
        "return_tensors": ["np"],
        "return_token_type_ids": [True, False],
        "return_attention_mask": [True, False],
        "return_overflowing_tokens": [True],
        "return_special_tokens_mask": [True],
        "return_offsets_mapping": [True],
        "return_length": [True],
        "split_special_tokens": [False, False, True],
    }
    share = chance.choice([0, 0.2, 0.5, 0.5])
    return {name: chance.choice(values) for name, values in choices.items() if chance.random() < share}


def any_ids(chance, tokenizer, added):
    ids = tokenizer.encode(any_text(chance, [])) + tokenizer.convert_tokens_to_ids(
        added[: chance.randrange(3)]
    )
    for _ in range(chance.choice([0, 0, 1, 4])):
        stray = chance.choice([chance.randrange(400), chance.randrange(tokenizer.vocab_size + 50)])
        ids.insert(chance.randrange(len(ids) + 1), stray)
    return ids[chance.randrange(2) :]


def compare_random_calls(tokenizer, chance, count):
    added = [token.content for token in tokenizer.added_tokens_decoder.values()]
    added = chance.sample(added, min(len(added), 20)) + tokenizer.all_special_tokens[:8]
    for _ in range(count):
        tokenizer.truncation_side = chance.choice(["right", "right", "left"])
        text, ids = any_text(chance, added), any_ids(chance, tokenizer, added)
        decoding = {
            "skip_special_tokens": chance.random() < 0.5,
            "clean_up_tokenization_spaces": chance.choice([None, None, True, False]),
        }
        for method, arguments, options in [
            ("__call__", [], any_inputs(chance, added) | any_options(chance)),
            (
                chance.choice(["__call__", "encode", "tokenize"]),
                [text],
                chance.choice([{}, {}, any_options(chance)]),
            ),
            chance.choice([("decode", [ids], decoding), ("batch_decode", [[ids, ids[:3]]], decoding)]),
        ]:
            description = f"{method}(*{arguments!a}, **{options!a}), cut on the {tokenizer.truncation_side}"
            assert_same(tokenizer, lambda t: getattr(t, method)(*arguments, **options), description)  # noqa: B023


def compare_family(name):
    tokenizer = load(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    compare_random_calls(tokenizer, random.Random(name), 40)
    texts = [text for corpus in ("english", "cjk", "multilingual") for text in documents(corpus, 3000)]
    assert_same(tokenizer, lambda t: t.batch_decode(t(texts + HARD_TEXTS)["input_ids"]))
    assert status(tokenizer).calls > 100
