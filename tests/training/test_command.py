"""`pybpe train` gives what `Tokenizer.train` gives."""

from pathlib import Path

import click
import pytest

from pybpe import Tokenizer
from pybpe._cli.train import command


def train(*arguments):
    command.main([*arguments, "-o", "mine.pybpe"], standalone_mode=False)
    return Tokenizer.from_file("mine.pybpe")


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("a.txt --max-merges 3", {"files": "a.txt", "max_merges": 3}),
        ("a.txt --weight b.txt=4.5 --max-merges 3", {"files": {"a.txt": 1, "b.txt": 4.5}, "max_merges": 3}),
        (
            "a.txt b.txt --weight a.txt=0.1 --max-merges 3",
            {"files": {"a.txt": 0.1, "b.txt": 1}, "max_merges": 3},
        ),
        (
            "a.txt b.txt --model parity-bpe --dev b.txt --dev a.txt --window 2 --max-merges 4",
            {"files": ["a.txt", "b.txt"], "model": "parity-bpe", "dev_files": ["b.txt", "a.txt"]}
            | {"window": 2, "max_merges": 4},
        ),
        (
            "a.txt --model superbpe --transition 258 --objective causal --max-merges 5",
            {
                "files": "a.txt",
                "model": "superbpe",
                "transition": 258,
                "objective": "causal",
                "max_merges": 5,
            },
        ),
        (
            "a.txt --vocab-size 260 --digits 1 --special <a> --special-id <=>=0",
            {"files": "a.txt", "vocab_size": 260, "digits": 1, "special_tokens": {"<a>": 259, "<=>": 0}},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_reach_the_trainer(write, arguments, options):
    write(a="abc 1234 " * 10, b="wxyz " * 3)
    assert train(*arguments.split()).to_bytes() == Tokenizer.train(**options).to_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt --like gpt2 --ratio 1", "takes the place of --ratio"),
        ("a.txt", "--vocab-size or --max-merges"),
        ("--weight a.txt --max-merges 1", "not of the form PATH=WEIGHT"),
        ("--weight a.txt=1 --weight a.txt=2 --max-merges 1", "given twice"),
    ],
)
def test_mistakes_are_named(write, arguments, message):
    write(a="ab")
    with pytest.raises(click.UsageError, match=message):
        train(*arguments.split())


def test_a_separator_may_be_for_the_dev_files_alone(write):
    write(a="ab\nab", b="xy\nxy")
    Path("a.jsonl").write_text('{"text": "ab"}')
    Path("b.jsonl").write_text('{"text": "xy"}')
    arguments = r"a.jsonl b.jsonl --model parity-bpe --dev a.txt --dev b.txt --separator \n --max-merges 2"
    assert sorted(train(*arguments.split()).merges) == [(b"a", b"b"), (b"x", b"y")]
