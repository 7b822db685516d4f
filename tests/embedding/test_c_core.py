"""Runs the programs of tests/c under sanitizers and emulators, and each fuzz target briefly."""

import platform
from pathlib import Path

import pytest

from tests.embedding.toolchain import (
    C_TESTS,
    PROGRAMS,
    cmake_build,
    need,
    need_pcre2,
    need_to_build,
    run,
)

FUZZ_SECONDS = 5


def need_sanitizer(name):
    need_to_build(f"Clang's {name} sanitizer", "clang", "int main(void) {}", f"-fsanitize={name}")
    need_pcre2()


@pytest.fixture(scope="module")
def memory_build(tmp_path_factory):
    need_sanitizer("address")
    options = "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_FLAGS=-Werror", "-DSANITIZE_MEMORY=ON"
    return cmake_build(C_TESTS, tmp_path_factory.mktemp("memory"), *options)


@pytest.fixture(scope="module")
def thread_build(tmp_path_factory):
    need_sanitizer("thread")
    options = "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_FLAGS=-O1 -gline-tables-only -fsanitize=thread"
    return cmake_build(C_TESTS, tmp_path_factory.mktemp("threads"), *options)


@pytest.fixture(scope="module")
def arm_build(tmp_path_factory):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    return cmake_build(
        C_TESTS,
        tmp_path_factory.mktemp("arm"),
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_C_FLAGS=-O2 -Werror -static",
        "-DPYBPE_PCRE2=OFF",
    )


@pytest.mark.parametrize("program", PROGRAMS)
def test_under_address_and_undefined_behaviour_sanitizers(memory_build, program, tmp_path):
    run(memory_build / program, cwd=tmp_path)


@pytest.mark.parametrize("program", ["encoding", "threads", "training"])
def test_under_thread_sanitizer(thread_build, program, tmp_path):
    run(thread_build / program, cwd=tmp_path, TSAN_OPTIONS="halt_on_error=1")


@pytest.mark.parametrize("program", ["arguments", "encoding", "files", "threads", "training", "transcoding"])
def test_on_aarch64_without_pcre2(arm_build, program, tmp_path):
    levels = run("qemu-aarch64", arm_build / program, cwd=tmp_path).split()
    assert levels == (["portable", "neon"] if program == "encoding" else [])


def test_avx512_code_through_simde(tmp_path):
    if platform.system() != "Linux" or "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the emulation needs a CPU with AVX2")
    need_to_build("SIMDe", "cc", "#include <simde/x86/avx512.h>\nint main(void) {}")
    cmake_build(C_TESTS, tmp_path, "-DEMULATE_AVX512=ON", "-DPYBPE_PCRE2=OFF")
    assert run(tmp_path / "encoding").split() == ["portable", "avx2", "avx512"]


@pytest.mark.parametrize("target", ["decode", "encode", "load", "train"])
def test_fuzzing_finds_nothing(memory_build, target):
    run("bash", C_TESTS / "fuzz.sh", FUZZ_SECONDS, target, FUZZ_BUILD=memory_build, FUZZ_SEED=1)
