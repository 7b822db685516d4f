"""pybpe_import.h finds the installed library, and raises ImportError for any other."""

import re
import sys
import sysconfig
from pathlib import Path

import pytest

import pybpe
from tests.embedding.toolchain import ROOT, need, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="builds ELF libraries")

HEADER = (ROOT / "csrc/include/pybpe.h").read_text()
FUNCTIONS = re.findall(r"^PYBPE_API [^(]*\b(pybpe_\w+)\(", HEADER, re.MULTILINE)
VERSION = re.search(r'PYBPE_VERSION "(.*)"', HEADER)[1]
MAJOR, MINOR, _ = VERSION.split(".")
SOURCE = Path(__file__).with_name("extension.c")
FLAGS = ["-Wall", "-Wextra", "-Werror", f"-I{pybpe.get_include()}", f"-I{sysconfig.get_path('include')}"]
NOT_IMPORTED = "pybpe is missing or does not match this module; import_pybpe() raises the cause"
START = """
try:
    print(extension.start())
except ImportError as error:
    print("ImportError:", error)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need("cc")
    folder = tmp_path_factory.mktemp("extension")
    run("cc", "-shared", "-fPIC", *FLAGS, SOURCE, "-o", folder / "extension.so")
    return folder


def output_of(folder, *statements):
    program = "\n".join(["import sys, types, extension", *statements])
    return run(
        sys.executable, "-c", program, cwd=folder, PYTHONPATH=Path(pybpe.__path__[0]).parent
    ).splitlines()


def install_core(file):
    """A statement after which pybpe._core seems to come from `file`."""
    return f"""
sys.modules["pybpe"] = types.ModuleType("pybpe")
sys.modules["pybpe._core"] = core = types.ModuleType("pybpe._core")
core.__file__ = {file and str(file)!r}
"""


def build_library(folder, version, without=None):
    source = "".join(
        f'const char *{name}(void) {{ return "{version}"; }}\n' for name in FUNCTIONS if name != without
    )
    (folder / "other.c").write_text(source)
    run("cc", "-shared", "-fPIC", "other.c", "-o", "other.so", cwd=folder)
    return folder / "other.so"


def test_the_installed_library_is_found(folder):
    assert output_of(folder, START, "print(extension.load())") == [VERSION, "the file is empty"]


def test_a_call_imports_the_library_if_nothing_has(folder):
    assert output_of(folder, "print(extension.load())") == ["the file is empty"]


def test_first_calls_after_the_import_need_no_python(folder):
    forget = "sys.modules['pybpe._core'] = None"
    assert output_of(folder, START, forget, "print(extension.load())") == [VERSION, "the file is empty"]


def test_another_patch_version_is_accepted(folder, tmp_path):
    version = f"{MAJOR}.{MINOR}.99"
    assert output_of(folder, install_core(build_library(tmp_path, version)), START) == [version]


def check_refusal(folder, setup, cause):
    refusal, later_call = output_of(folder, setup, START, "print(extension.load())")
    assert refusal.startswith("ImportError:")
    assert cause in refusal
    assert later_call == NOT_IMPORTED


@pytest.mark.parametrize("version", [f"{MAJOR}.{MINOR}0.0", f"{int(MAJOR) + 1}.{MINOR}.0"])
def test_another_version_is_refused(folder, tmp_path, version):
    setup = install_core(build_library(tmp_path, version))
    check_refusal(folder, setup, f"built with pybpe {VERSION}, but pybpe {version} is installed")


@pytest.mark.parametrize("function", ["pybpe_version", "pybpe_train", "pybpe_merger_free"])
def test_a_library_that_lacks_a_function_is_refused(folder, tmp_path, function):
    setup = install_core(build_library(tmp_path, VERSION, without=function))
    check_refusal(folder, setup, f"has no {function};")


@pytest.mark.parametrize("file", [SOURCE, None])
def test_a_core_that_is_no_library_is_refused(folder, file):
    check_refusal(folder, install_core(file), "cannot be opened as a library")


def test_a_missing_package_is_refused(folder):
    check_refusal(folder, "sys.modules['pybpe'] = None", "pybpe")


def test_every_function_has_a_stand_in_of_its_type_in_cpp_too(tmp_path):
    need("c++")
    uses = "".join(f"(void){name}_imported();\n" for name in FUNCTIONS)
    (tmp_path / "uses.cpp").write_text(f"#include <pybpe_import.h>\nvoid use() {{\n{uses}}}\n")
    run("c++", "-fsyntax-only", *FLAGS, tmp_path / "uses.cpp")


def test_cython_declares_every_function():
    declared = re.findall(r"\b(pybpe_\w+)\(", Path(pybpe.__file__).with_name("capi.pxd").read_text())
    assert sorted(declared) == sorted(FUNCTIONS)
