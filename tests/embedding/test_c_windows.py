"""The C library for Windows, built with MinGW-w64 and run under Wine."""

import re
import shutil

import pytest

from pybpe import Tokenizer
from tests.embedding.toolchain import C_TESTS, FIXTURES, PROGRAMS, ROOT, cmake_build, need, run
from tests.platforms.inspecting import FUNCTIONS
from tests.platforms.wine import running_wine

MINGW = [
    "-DCMAKE_SYSTEM_NAME=Windows",
    "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc",
    "-DCMAKE_EXE_LINKER_FLAGS=-static -pthread",
    "-DPYBPE_PCRE2=OFF",
]


@pytest.fixture(scope="module")
def wine():
    need("x86_64-w64-mingw32-gcc", "wine", "wineserver")
    with running_wine() as (program, _):
        yield program


@pytest.fixture(scope="module")
def programs(wine, tmp_path_factory):
    flags = "-DCMAKE_C_FLAGS=-O2 -Werror -D__USE_MINGW_ANSI_STDIO=1"
    return cmake_build(C_TESTS, tmp_path_factory.mktemp("windows"), *MINGW, flags)


@pytest.fixture(scope="module")
def examples(wine, tmp_path_factory):
    """The examples' folder, with the installed DLL in it."""
    folder = tmp_path_factory.mktemp("dll")
    options = [
        *MINGW,
        "-DCMAKE_C_FLAGS=-Werror -Wframe-larger-than=32768",  # a thread's stack may be small
        "-DCMAKE_BUILD_TYPE=Debug",
        f"-DCMAKE_INSTALL_PREFIX={folder}",
    ]
    run("cmake", "--install", cmake_build(ROOT / "csrc", folder / "library", *options))
    cmake_build(ROOT / "csrc" / "examples", folder / "examples", *options)
    shutil.copy(folder / "bin" / "libpybpe.dll", folder / "examples")
    return folder / "examples"


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(wine, programs, program, tmp_path):
    run(wine, programs / f"{program}.exe", cwd=tmp_path)


def test_dll_exports_the_headers_functions_and_needs_only_windows(examples):
    headers = run("x86_64-w64-mingw32-objdump", "-p", examples / "libpybpe.dll")
    assert set(re.findall(r"\[ *\d+\] (p\w+)\n", headers)) == FUNCTIONS
    assert set(re.findall(r"DLL Name: (\S+)", headers)) == {"KERNEL32.dll", "msvcrt.dll"}


def test_a_program_encodes_and_decodes_through_the_dll(wine, examples):
    path, texts = FIXTURES / "byte-bpe.pybpe", ["Hello, world!", "It's 2024."]
    assert "libpybpe.dll" in run("x86_64-w64-mingw32-objdump", "-p", examples / "encode.exe")
    tokenizer = Tokenizer.from_file(path)
    lines = [line for text in texts for line in (" ".join(map(str, tokenizer.encode(text))), text)]
    assert run(wine, examples / "encode.exe", path, *texts).splitlines() == lines


def test_a_program_trains_as_python_does(wine, examples, tmp_path):
    texts = ["the cat in the hat", "the rat on the mat"]
    run(wine, examples / "train.exe", "c.pybpe", 262, *texts, cwd=tmp_path)
    ours = Tokenizer.train(texts, vocab_size=262, special_tokens=["<|endoftext|>"])
    assert Tokenizer.from_file(tmp_path / "c.pybpe").merges == ours.merges
