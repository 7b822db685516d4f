"""Compilers and other programs, for the tests that build something."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
C_TESTS = ROOT / "tests" / "c"
PROGRAMS = sorted(path.stem for path in C_TESTS.glob("*.c") if b"int main(" in path.read_bytes())


def lacking(what):
    """A user's machine may lack a tool. CI installs them all, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            lacking(program)


def need_to_build(what, compiler, source, *flags):
    need(compiler)
    command = [compiler, "-x", "c", "-", "-o", os.devnull, *flags]
    if subprocess.run(command, input=source, text=True, capture_output=True).returncode:
        lacking(what)


def need_pcre2():
    source = "#define PCRE2_CODE_UNIT_WIDTH 8\n#include <pcre2.h>\nint main(void) {}"
    need_to_build("PCRE2's development files", "cc", source, "-lpcre2-8")


def run(*command, cwd=None, **variables):
    """The output of a command that must succeed. It finds no Python package through this checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, errors="replace"
    )
    assert result.returncode == 0, (result.stdout + result.stderr)[-6000:]
    return result.stdout


def cmake_build(source, build, *options):
    need("cmake")
    run("cmake", "-S", source, "-B", build, *options)
    run("cmake", "--build", build, "--parallel", os.cpu_count() or 1)
    return build
