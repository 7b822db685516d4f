"""The C library as another project gets it: installed, and used from outside the tree."""

import re
import shlex
import shutil
import sys

import pytest

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe.spec import Spec, SpecFlag, Split, Step, StepFlag
from tests.embedding.toolchain import FIXTURES, ROOT, cmake_build, need, need_pcre2, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inspects ELF libraries")

DECLARED = set(re.findall(r"PYBPE_API [^(#]*\b(pybpe_\w+)\(", (ROOT / "csrc/include/pybpe.h").read_text()))
TEXTS = ["Hello, world! It's 2024.", "Grüß dich, 世界 😀"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Built from a copy of csrc alone, which is gone before anything uses the installation."""
    need_pcre2()
    folder = tmp_path_factory.mktemp("library")
    source = shutil.copytree(ROOT / "csrc", folder / "csrc")
    build = cmake_build(source, folder / "build", "-DCMAKE_C_FLAGS=-Werror", "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    shutil.rmtree(source)
    shutil.rmtree(build)
    return folder / "prefix"


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    source = shutil.copytree(ROOT / "csrc" / "examples", folder / "source")
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"
    return cmake_build(source, folder / "build", *options)


def check_encode_example(program, path, texts):
    tokenizer = Tokenizer.from_file(path)
    lines = [line for text in texts for line in (" ".join(map(str, tokenizer.encode(text))), text)]
    assert run(program, path, *texts).split("\n") == [*lines, ""]


def test_training_example_equals_python(examples, tmp_path):
    texts = ["the cat in the hat", *TEXTS]
    assert run(examples / "train", tmp_path / "c.pybpe", 275, *texts) == "275 tokens\n"
    ours = Tokenizer.train(texts, vocab_size=275, special_tokens=["<|endoftext|>"])
    theirs = Tokenizer.from_file(tmp_path / "c.pybpe")
    assert theirs.merges == ours.merges
    assert theirs.special_tokens == ours.special_tokens
    assert theirs.encode_batch(texts).tolist() == ours.encode_batch(texts).tolist()


def test_encoding_example_equals_python_on_gpt2(examples, tmp_path):
    Tokenizer.from_file(vocabulary("gpt2.json")).save(tmp_path / "gpt2.pybpe")
    check_encode_example(examples / "encode", tmp_path / "gpt2.pybpe", TEXTS)


def test_system_pcre2_knows_the_newest_letters_and_digits(examples, tmp_path):
    """U+1C89 and U+10D40 came with Unicode 16. A pair merges only if the pattern keeps it together."""
    texts = ["\u1c89a", "\U00010d401"]
    spec = Spec(flags=SpecFlag.BYTE_LEVEL | SpecFlag.RANKED)
    spec.tokens = [bytes([byte]) for byte in range(256)] + [b"\x89a", b"\x801"]
    spec.splitters = [Step(Split.PATTERN, StepFlag.REGEX_TOKENIZERS, rb"\p{L}+|\p{N}+|.")]
    tokenizer = Tokenizer(spec)
    assert [tokenizer.encode(text)[-1] for text in texts] == [256, 257]
    tokenizer.save(tmp_path / "own.pybpe")
    check_encode_example(examples / "encode", tmp_path / "own.pybpe", texts)


@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_program_builds_with_pkg_config(prefix, tmp_path, static):
    need("pkg-config")
    program = re.search(r"```c\n(.*?)```", (ROOT / "docs" / "c-library.md").read_text(), re.DOTALL)[1]
    (tmp_path / "hello.c").write_text(program)
    shutil.copy(FIXTURES / "byte-bpe.pybpe", tmp_path / "gpt2.pybpe")
    search = {"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pybpe", *["--static"] * static, **search))
    run("cc", "-Wall", "-Werror", "hello.c", *flags, *["-static"] * static, "-o", "hello", cwd=tmp_path)
    ids = Tokenizer.from_file(tmp_path / "gpt2.pybpe").encode("Hello, world!")
    output = run("./hello", cwd=tmp_path, LD_LIBRARY_PATH=prefix / "lib")
    assert output == "".join(f"{id} " for id in ids) + "\nHello, world!\n"


@pytest.mark.parametrize(("compiler", "language"), [("cc", "c11"), ("c++", "c++11"), ("clang++", "c++20")])
def test_header_is_strict_c_and_cpp(prefix, tmp_path, compiler, language):
    need(compiler)
    source = tmp_path / ("main.c" if language == "c11" else "main.cpp")
    source.write_text("#include <pybpe.h>\nint main(void) { pybpe_tokenizer_free(NULL); }\n")
    flags = [f"-std={language}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include"]
    run(compiler, *flags, source, f"-L{prefix}/lib", "-lpybpe", cwd=tmp_path)


def symbols(library, *options):
    """Each defined symbol's kind, by its name."""
    rows = map(str.split, run("nm", "--defined-only", *options, library).splitlines())
    return {row[2]: row[1] for row in rows if len(row) == 3}


def test_shared_library_exports_the_headers_functions_alone(prefix):
    assert set(symbols(prefix / "lib" / "libpybpe.so", "--dynamic")) == DECLARED


def test_static_library_keeps_to_its_prefixes(prefix):
    names = set(symbols(prefix / "lib" / "libpybpe.a", "--extern-only")) - DECLARED
    assert [name for name in names if not name.startswith("pb_")] == []


def test_library_never_prints_or_aborts_and_allocates_in_one_place(prefix):
    uses = re.findall(r"(\w+)\.c\.o: +U (\w+)", run("nm", "-A", "-u", prefix / "lib" / "libpybpe.a"))
    assert not {name for _, name in uses} & {"abort", "exit", "__assert_fail", "puts", "printf", "stderr"}
    assert {file for file, name in uses if name in {"malloc", "calloc", "realloc", "free"}} == {"memory"}


def test_only_the_thread_pool_and_the_count_of_cores_have_mutable_globals(prefix):
    tables = re.split(r"(\w+)\.c\.o: +file format", run("objdump", "--syms", prefix / "lib" / "libpybpe.a"))
    mutable = re.compile(r" O (?!\.rodata|\.data\.rel\.ro)")
    files = {file for file, table in zip(tables[1::2], tables[2::2], strict=True) if mutable.search(table)}
    assert files == {"cores", "pool"}
