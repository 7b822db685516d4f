"""The command line, as whole processes."""

import contextlib
import fcntl
import gzip
import json
import os
import pty
import shlex
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asv_bench.benchmarks.data import vocabulary
from pybpe import Shards, Tokenizer
from pybpe._cli.analyze import group_files
from pybpe._cli.id_lines import parse_id_lines
from pybpe._cli.main import COMMANDS
from pybpe._core import RowDecoder

PYBPE = [sys.executable, "-m", "pybpe"]


def run(*arguments, input=b"", status=0):
    result = subprocess.run([*PYBPE, *map(str, arguments)], input=input, capture_output=True)
    assert result.returncode == status, result.stderr
    return result


def line_of(ids):
    return " ".join(map(str, ids)).encode() + b"\n"


def test_help_lists_every_command():
    listed = run().stdout.decode()
    assert all(f"\n  {command} " in listed for command in COMMANDS)


def test_train_encode_and_decode(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/a.txt").write_text("hug pug")
    mine = tmp_path / "mine.pybpe"
    result = run("train", tmp_path / "corpus", "--vocab-size", 300, "--special", "<|endoftext|>", "-o", mine)
    assert result.stderr.startswith(b"pybpe: warning: training stopped at 261 of the 300 ids")
    assert Tokenizer.from_file(mine).merges[0] == (b"u", b"g")
    assert run("encode", "-t", mine, input=b"mug").stdout == b"109 256\n"
    assert run("decode", "-t", mine, input=b"109 256").stdout == b"mug"


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--split none --normalizer lowercase", {"split": None, "normalizer": "lowercase"}),
        ("--model unigram --no-byte-fallback", {"model": "unigram", "byte_fallback": False}),
        ("--model char-bpe --end-of-word _", {"model": "char-bpe", "end_of_word": "_"}),
    ],
)
def test_train_gives_what_python_gives(tmp_path, texts, arguments, options):
    text = texts[0][:5000]
    run("train", "--vocab-size", 300, "-o", tmp_path / "a.pybpe", *arguments.split(), input=text.encode())
    assert (tmp_path / "a.pybpe").read_bytes() == Tokenizer.train(text, vocab_size=300, **options).to_bytes()


@pytest.mark.parametrize("name", ["gpt2.json", "mistral-v1.model", "bert-uncased.json"])
def test_a_large_text_streams_through_encode_count_and_decode(texts, name):
    path, text = vocabulary(name), "".join(texts).encode()
    tokenizer = Tokenizer.from_file(path)
    ids = tokenizer.encode(text)
    printed = run("encode", "-t", path, input=text).stdout
    assert printed == line_of(ids)
    assert run("count", "-t", path, input=text).stdout == b"%d\n" % len(ids)
    assert run("decode", "-t", path, input=printed).stdout == tokenizer.decode_bytes(ids)


def test_a_first_part_without_ids_leaves_no_stray_comma():
    arguments = ["encode", "-t", vocabulary("bert-uncased.json"), "--no-template", "--json"]
    assert run(*arguments, input="\u200b \u200b\n".encode() * 400_000 + b"hello").stdout == b"[7592]\n"


def test_any_bytes_round_trip(gpt2_file):
    data = b"\xef\xbb\xbf" + bytes(range(256)) + b"\r\n\n"
    printed = run("encode", "-t", gpt2_file, "--input-format", "bytes", input=data).stdout
    assert run("decode", "-t", gpt2_file, input=printed).stdout == data


def test_documents_round_trip_as_json(gpt2_file, tok, texts, jsonl_file):
    printed = run("encode", "-t", gpt2_file, jsonl_file, "--json").stdout
    assert list(map(json.loads, printed.splitlines())) == tok.encode_batch(texts).tolist()
    decoded = run("decode", "-t", gpt2_file, "--json", input=printed).stdout
    assert [json.loads(line)["text"] for line in decoded.splitlines()] == texts


@given(st.lists(st.tuples(st.integers(0, 50256), st.integers(1, 9), st.sampled_from([" ", ",", ", ", "\t"]))))
def test_ids_of_every_length_are_parsed(tok, words):
    line = "".join(f"{id:0{width}}{gap}" for id, width, gap in words)
    expected = tok.decode_bytes([id for id, _, _ in words])
    assert RowDecoder(tok, False, False).feed(*parse_id_lines(line.encode() + b"\n", 1)) == [expected, b""]


def test_separators(gpt2_file):
    printed = run("encode", "-t", gpt2_file, "--separator", r"\n", input=b"Hello\r\nworld\r\n").stdout
    assert printed == b"15496\n6894\n"
    saved_on_windows = b"\xef\xbb\xbf" + printed.replace(b"\n", b"\r\n")
    assert (
        run("decode", "-t", gpt2_file, "--separator", r"\t", input=saved_on_windows).stdout == b"Hello\tworld"
    )


def test_decode_keeps_documents_apart(gpt2_file):
    assert run("decode", "-t", gpt2_file, input=b"505\n11545\n").stdout == b"one\ntwo"
    assert run("decode", "-t", gpt2_file, "--separator", "", input=b"505\n11545\n").stdout == b"onetwo"


def test_special_tokens_are_text_unless_allowed(gpt2_file):
    assert b"50256" not in run("encode", "-t", gpt2_file, input=b"<|endoftext|>").stdout
    assert (
        run("encode", "-t", gpt2_file, "--allow-special", "all", input=b"<|endoftext|>").stdout == b"50256\n"
    )
    assert run("decode", "-t", gpt2_file, "--skip-special", input=b"50256 64").stdout == b"a"


def test_count_of_several_files(tmp_path, gpt2_file):
    (tmp_path / "a.txt").write_text("Hello world")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "one"}\nbroken\n{"text": "a b c"}'))
    result = run("count", "-t", gpt2_file, tmp_path, "--skip-bad")
    assert result.stdout.decode() == f"2 {tmp_path / 'a.txt'}\n4 {tmp_path / 'b.jsonl.gz'}\n6 total\n"
    assert result.stderr.decode().splitlines() == [
        f"pybpe: read {tmp_path / 'a.txt'} as text (one document a file), "
        f"{tmp_path / 'b.jsonl.gz'} as JSON Lines (field 'text')",
        "pybpe: skipped 1 bad record",
    ]
    report = json.loads(run("count", "-t", gpt2_file, tmp_path, "--skip-bad", "--json").stdout)
    assert (report["tokens"], report["documents"], report["skipped"]) == (6, 3, 1)


def test_convert_and_info(tmp_path):
    run("convert", vocabulary("bert-vocab.txt"), tmp_path / "bert.pybpe", "--lowercase")
    facts = json.loads(run("info", "--json", tmp_path / "bert.pybpe").stdout)
    assert (facts["model"], facts["vocab_size"], facts["template"]) == (
        "wordpiece",
        30522,
        "[CLS] $TEXT [SEP]",
    )
    assert b"vocab size      30522\n" in run("info", "-t", tmp_path / "bert.pybpe").stdout


def test_tokenize_corpus(tmp_path, gpt2_file):
    arguments = ["tokenize-corpus", "-t", gpt2_file, "-o", tmp_path, "--separator", ",", "--shard-tokens", 3]
    report = json.loads(run(*arguments, "--json", input=b"Hello world,a").stdout)
    assert report == {"tokens": 5, "documents": 2, "shards": 2, "skipped": 0, "dtype": "uint16"}
    assert [shard.tolist() for shard in Shards(tmp_path)] == [[15496, 995, 50256], [64, 50256]]
    assert b"a pipe cannot be read again" in run(*arguments, input=b"other", status=1).stderr


@pytest.mark.parametrize(
    ("command", "input", "status", "cause"),
    [
        ("encod", b"", 2, "No such command"),
        ("encode", b"", 2, "Missing option '-t'"),
        ("encode -t missing.pybpe", b"", 1, "missing.pybpe: No such file"),
        ("encode -t GPT2 missing.txt", b"", 1, "missing.txt: "),
        ("encode -t GPT2 -o kept.txt", b"ok\ncaf\xe9\n", 1, "standard input, line 2: the text is not UTF-8"),
        ("encode -t GPT2 kept.txt -o kept.txt", b"", 1, "kept.txt is also an input"),
        pytest.param("encode -t GPT2 -o /dev/full", b"a", 1, "No space", marks=pytest.mark.posix("devices")),
        ("encode -t GPT2 --allow-special <x>", b"a", 1, "'<x>', which is not a special token"),
        ("decode -t GPT2 -o kept.txt", b"1\n2 50257\n", 1, "standard input, line 2: the id 50257"),
        ("decode -t GPT2", b"1 -100", 1, "line 1: '-100' is not an id"),
        ("decode -t GPT2", b"1 4294967297", 1, "line 1: '4294967297' is not an id"),
        ("decode -t GPT2", b"1 \x1b[2J ", 1, r"'\x1b[2J' is not an id"),
        ("train --vocab-size 100 -o a.pybpe", b"text", 1, "256"),
        ("train --vocab-size 300 -o a.unknown", b"text", 1, "a.unknown: the suffix names no format"),
        ("train --vocab-size 300 -o no/a.pybpe", b"text", 1, "the folder no does not exist"),
        ("train --vocab-size 300 -o kept.txt/a", b"text", 1, "the folder kept.txt does not exist"),
        ("train --vocab-size 300 -o kept.txt --format transformers", b"text", 1, "needs a folder"),
        ("train --vocab-size 300 -o . --format pybpe", b"text", 1, "needs a file"),
        ("train --vocab-size 300 -o -", b"text", 2, "name a file or a folder"),
        ("tokenize-corpus -t GPT2 -o ''", b"text", 2, "name a file or a folder"),
        ("convert GPT2 ''", b"", 2, "name a file or a folder"),
        ("explore -o ''", b"", 1, "'' is not a path"),
        ("encode -t GPT2 'hello world'", b"", 1, "pipe it to standard input"),
        ("encode -t missing.codes", b"", 1, "No such file"),
        ("count -t kept.txt -o kept.txt", b"text", 1, "kept.txt is also an input"),
        ("train --like kept.txt -o kept.txt", b"text", 1, "kept.txt is also an input"),
        ("info kept.txt.json", b"", 1, "No such file"),
        ("count -t GPT2 --field a --separator ,", b"", 1, "standard input is read as JSON Lines"),
        ("encode -t GPT2 --segment --allow-special all", b"", 2, "does not take --allow-special"),
        ("encode -t GPT2 --seed 1", b"", 2, "only with --dropout or --alpha"),
        ("analyze -t GPT2 --dim 8", b"", 2, "only with --sizes"),
        ("explore -o a.html --port 8000", b"", 2, "does not take --port"),
        ("convert GPT2 a.model", b"", 1, "a.model"),
    ],
)
def test_a_mistake_gives_one_line_and_loses_nothing(tmp_path, gpt2_file, command, input, status, cause):
    (tmp_path / "kept.txt").write_text("kept")
    arguments = [gpt2_file if word == "GPT2" else word for word in shlex.split(command)]
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    result = subprocess.run(
        [*PYBPE, *arguments], input=input, capture_output=True, cwd=tmp_path, env=os.environ | path
    )
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == status
    assert line.startswith("pybpe: ") and cause in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.txt": "kept"}


def test_training_is_not_lost_to_a_format_that_cannot_hold_it(tmp_path):
    for size in (257, 258):
        result = run("train", "--vocab-size", size, "-o", tmp_path / "a.model", input=b"hug pug", status=1)
        assert b"is saved as" in result.stderr
    sizes = {path.name: Tokenizer.from_file(path).vocab_size for path in tmp_path.iterdir()}
    assert sizes == {"a.model.pybpe": 257, "a.model.1.pybpe": 258}


def test_a_rank_file_loads_with_no_split(tmp_path):
    ranks = tmp_path / "a.tiktoken"
    run("train", "--vocab-size", 257, "--split", "none", "-o", ranks, input=b"a a a ")
    assert run("encode", "-t", ranks, "--split", "none", input=b"a a ").stdout == b"256 256\n"


@pytest.mark.posix("shell")
@pytest.mark.parametrize(("closing", "status", "output"), [("2>&-", 0, b"31373\n"), (">&-", 1, b"")])
def test_closed_streams(gpt2_file, closing, status, output):
    command = f"{shlex.join([*PYBPE, 'encode', '-t', str(gpt2_file)])} {closing}"
    result = subprocess.run(command, shell=True, input=b"hello", capture_output=True)
    assert (result.returncode, result.stdout) == (status, output)
    assert len(result.stderr.splitlines()) == status


def test_a_closed_pipe_ends_a_command_in_silence(gpt2_file, jsonl_file):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PYBPE, "encode", "-t", gpt2_file, jsonl_file], **pipes) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141  # as after SIGPIPE


@pytest.mark.posix("signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_output(tmp_path, gpt2_file, texts, number):
    command = [*PYBPE, "encode", "-t", gpt2_file, "-o", tmp_path / "ids.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write("".join(texts).encode())
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        assert b"Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_shows_progress(gpt2_file, texts):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([*PYBPE, "count", "-t", gpt2_file], stderr=terminal, **pipes) as process:
        os.close(terminal)
        for _ in range(2):
            process.stdin.write("".join(texts).encode())
            time.sleep(0.6)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as output:
        while block := output.read(4096):
            shown += block
    assert b"counting" in shown and b"B/s" in shown


def test_analyze_joins_a_folder_and_the_paths_that_have_its_name():
    assert group_files(("en=a.txt", "en"), each_file=False, reading={}) == {"en": ["a.txt", "en"]}
