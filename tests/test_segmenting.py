import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.apply_bpe import BPE

from asv_bench.benchmarks.data import CORPORA, documents
from pybpe import Tokenizer


def apply_bpe(codes, text, **options):
    reference = BPE(io.StringIO(codes), **options)
    return "".join(map(reference.process_line, io.StringIO(text, newline="")))


@pytest.fixture(scope="module", params=["0.2", "0.1", "fastBPE", "trained"])
def model(request, tmp_path_factory):
    """A tokenizer, and its codes as subword-nmt reads them."""
    path = tmp_path_factory.mktemp("codes") / "bpe.codes"
    options = (
        {"model": "char-bpe", "end_of_word": "</w>"} if request.param == "0.1" else {"model": "subword-nmt"}
    )
    texts = documents("english", 100_000) + documents("multilingual", 30_000)
    trained = Tokenizer.train(texts, vocab_size=3000, **options)
    trained.save(path, format="codes")
    codes = path.read_text(encoding="utf-8")
    if request.param == "fastBPE":
        path.write_text("".join(f"{line} 7\n" for line in codes.split("\n")[1:-1]), encoding="utf-8")
    return trained if request.param == "trained" else Tokenizer.from_file(path), codes


@pytest.mark.parametrize("corpus", CORPORA)
def test_equals_subword_nmt(model, corpus):
    tok, codes = model
    text = "".join(documents(corpus, 150_000)[::-1])[:40_000]
    assert tok.segment(text) == apply_bpe(codes, text)


@given(st.lists(st.sampled_from([*" \n\r\t\xa0é語😀@\ufeff\0", "  ", "the", "ing", "e", "<unk>", "</w>"])))
def test_equals_subword_nmt_on_odd_spaces_and_unknown_characters(model, parts):
    tok, codes = model
    text = "".join(parts)
    assert tok.segment(text, separator="￭") == apply_bpe(codes, text, separator="￭")


def test_dropout_cuts_more_and_loses_nothing(model):
    tok, _ = model
    text = " ".join(documents("english", 5000)[0].replace("@", "").split())
    dropped = tok.segment(text, dropout=0.2, seed=1)
    assert dropped == tok.segment(text, dropout=0.2, seed=1) != tok.segment(text, dropout=0.2, seed=2)
    assert dropped.count("@@ ") > tok.segment(text).count("@@ ")
    assert dropped.replace("@@ ", "") == text


def test_bytes_of_one_character_stay_together():
    assert Tokenizer.train("ab", vocab_size=257).segment("abé ab語") == "ab@@ é ab@@ 語"


@pytest.mark.parametrize("model", ["0.2"], indirect=True)
def test_command(model, tmp_path):
    tok, codes = model
    tok.save(tmp_path / "tok.pybpe")
    text = ("  " + "the  lowest  naïve words " * 40 + " \r\n\n") * 1500  # over one batch

    def run(*options):
        command = [sys.executable, "-m", "pybpe", "encode", "-t", tmp_path / "tok.pybpe", *options]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout.decode()

    expected = apply_bpe(codes, text)
    assert run("--segment") == expected
    dropping = ("--segment", "--dropout", "0.1", "--seed", "3")
    assert run(*dropping, "--threads", "1") == run(*dropping, "--threads", "3") != expected
