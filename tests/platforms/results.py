"""Prints a digest of each kind of result on published vocabularies and real text.

Two platforms agree if their outputs are equal. The arguments are a hub model's folder, and the
folder of the tests' downloads.
"""

import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from pybpe import Tokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOCABULARIES = [
    *("gpt2.json", "o200k_base.tiktoken", "deepseek.json", "mistral-v1.model"),
    *("bert-uncased.json", "t5.json", "t5.model"),
]
CORPORA = ["english", "code", "cjk", "multilingual"]


def report(name, result):
    print(name, hashlib.sha256(ascii(result).encode()).hexdigest()[:16])


def read_texts(data):
    texts = []
    for corpus in CORPORA:
        with open(data / "corpus" / f"{corpus}.jsonl", "rb") as lines:
            texts += [json.loads(line)["text"][:4000] for line in islice(lines, 30)]
    return texts


def report_encoding(name, tokenizer, texts):
    rows = tokenizer.encode_batch(texts, threads=2).tolist()
    with ThreadPoolExecutor(2) as pool:
        assert [ids.tolist() for ids in pool.map(tokenizer.encode, texts)] == rows
    report(f"{name}: ids", rows)
    report(f"{name}: one long text", tokenizer.encode("".join(texts)).tolist())
    report(f"{name}: offsets", [tokenizer.encode(text, offsets=True).offsets.tolist() for text in texts[::9]])
    report(f"{name}: decoded", [tokenizer.decode(ids) for ids in rows])


def main(model, data):
    texts = read_texts(data)
    report_encoding(MODEL, Tokenizer.from_pretrained(model), texts)
    for name in VOCABULARIES:
        report_encoding(name, Tokenizer.from_file(data / "vocab" / name), texts)
    for kind in ["bpe", "wordpiece", "unigram"]:
        trained = Tokenizer.train(texts[:60], vocab_size=1000, model=kind, threads=2)
        report(f"trained {kind}", trained.to_bytes())
    own_pattern = Tokenizer.train(texts[:60], vocab_size=500, split=r"\p{Lu}\p{Ll}*|\w+(?=\s)|\s+|.")
    report_encoding("a pattern that runs on PCRE2", own_pattern, texts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
