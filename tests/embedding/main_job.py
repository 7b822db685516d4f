"""What a fresh installation must be able to do. Run it with that installation's Python."""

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
EXTRAS = {"distributed", "jinja2", "matplotlib", "pyarrow"}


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
    with tempfile.TemporaryDirectory() as scratch:
        check_command_line(Path(scratch))
    check_package()
    print("{}.{}".format(*sys.version_info))
