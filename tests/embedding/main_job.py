"""What a fresh installation must be able to do. Run it with that installation's Python."""

import json
import pickle
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, metadata
from pathlib import Path

import numpy

import pybpe
from pybpe.errors import MissingExtraError

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAMPLE = FIXTURES / "sample.txt"
TEXT = SAMPLE.read_bytes().decode()
EXTRAS = {"distributed", "jinja2", "markupsafe", "matplotlib", "pyarrow", "tokenizers", "transformers"}

# Runs the command, and is killed just before its fourth shard appears.
# Wine can hang when a process terminates itself, so there it exits, with no more cleaning up.
KILLED_RUN = """
import os, sys
from pybpe._cli.main import main

def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("shard-000003.bin"):
        os._exit(9) if os.name == "nt" else os.kill(os.getpid(), 9)

sys.addaudithook(kill)
main()
"""


def command(*arguments, input=None):
    script = Path(sysconfig.get_path("scripts")) / "pybpe"
    return subprocess.run([script, *arguments], input=input, stdout=subprocess.PIPE, check=True).stdout


def check_fixtures():
    paths = sorted(FIXTURES.glob("*.pybpe"))
    assert paths
    for path in paths:
        tokenizer = pickle.loads(pickle.dumps(pybpe.Tokenizer.from_file(path)))
        expected = [int(id) for id in path.with_suffix(".ids").read_text().split()]
        with ThreadPoolExecutor(4) as pool:
            assert all(ids == expected for ids in pool.map(tokenizer.encode, [TEXT] * 500))
        assert tokenizer.encode_batch([TEXT] * 500).tolist() == [expected] * 500
        assert tokenizer.decode(expected) == path.with_suffix(".decoded").read_bytes().decode()
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        assert not sys._is_gil_enabled()


def check_command_line(folder):
    path = folder / "mine.pybpe"
    command("train", SAMPLE, "--vocab-size", "300", "-o", path)
    ids = command("encode", "-t", path, SAMPLE)
    assert command("decode", "-t", path, input=ids) == SAMPLE.read_bytes()
    array = numpy.asarray(pybpe.Tokenizer.from_file(path).encode(TEXT))
    assert array.tolist() == [int(id) for id in ids.split()]
    command("convert", path, folder / "tokenizer.json")
    assert command("encode", "-t", folder / "tokenizer.json", SAMPLE) == ids
    command("explore", "-t", path, "-o", folder / "page.html")


def check_line_ends(folder):
    """Windows' text streams would change line ends, stop at Ctrl-Z and use the console's code page."""
    text = "one\r\ntwo\n\r\nGrüße\r世界 😀\x1a the end\r\n".encode()
    ids = command("encode", "-t", folder / "mine.pybpe", input=text)
    assert command("decode", "-t", folder / "mine.pybpe", input=ids) == text


def check_shards(folder):
    tokenizer = pybpe.Tokenizer.train(TEXT, vocab_size=300, special_tokens=["<|endoftext|>"])
    tokenizer.save(folder / "словарь.pybpe")
    texts = [f"{number}\r\n{TEXT}" for number in range(100)]
    (folder / "語料").mkdir()
    lines = [json.dumps({"text": text}) + "\n" for text in texts]
    (folder / "語料" / "textes é.jsonl").write_text("".join(lines))
    job = ["tokenize-corpus", folder / "語料", "-t", folder / "словарь.pybpe", "--eos", "<|endoftext|>"]
    job += ["--shard-tokens", "5000", "--threads", "2", "-o"]
    whole, resumed = folder / "ολόκληρο", folder / "продолжено"
    command(*job, whole)

    assert subprocess.run([sys.executable, "-c", KILLED_RUN, *job, resumed]).returncode in (9, -9)
    assert 0 < len(list(resumed.glob("shard-*.bin"))) < len(list(whole.glob("shard-*.bin")))
    command(*job, resumed)
    assert contents(resumed) == contents(whole)

    stored = [document.tolist() for document in pybpe.Shards(resumed).documents()]
    assert stored == tokenizer.encode_batch(texts).tolist()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def check_package():
    package = Path(pybpe.__file__).parent
    assert "site-packages" in package.parts
    assert metadata.version("pybpe") == pybpe.__version__
    assert all((package / name).exists() for name in ["py.typed", "_core.pyi", "capi.pxd"])
    assert Path(pybpe.get_include(), "pybpe.h").exists()
    for module in package.rglob("[!_]*.py"):
        name = ".".join(module.relative_to(package.parent).with_suffix("").parts)
        try:
            import_module(name)
        except ImportError as error:
            assert isinstance(error, MissingExtraError) or error.name in EXTRAS


if __name__ == "__main__":
    check_fixtures()
    with tempfile.TemporaryDirectory(prefix="Grüße 世界 ") as scratch:
        check_command_line(Path(scratch))
        check_line_ends(Path(scratch))
        check_shards(Path(scratch))
    check_package()
    print("{}.{}".format(*sys.version_info))
