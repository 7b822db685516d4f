"""Builds the core extension (the Cython layer, the C core and a static PCRE2), and four small ones."""

import re
import sys
from importlib.metadata import files
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Keeps this PCRE2 apart from any other in the process, as macOS does by itself.
PRIVATE_PCRE2 = ["-Wl,--exclude-libs,ALL"] if sys.platform == "linux" else []
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,
    "auto_pickle": False,
    "autotestdict": False,
    "binding": False,
    "cdivision": True,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "freethreading_compatible": True,
}


def pcre2_file(name: str) -> Path:
    """A file of the C library that the `pcre2` build requirement installs."""
    return next(Path(str(file.locate())).resolve() for file in files("pcre2") or () if file.name == name)


def core_files(suffix: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").glob(f"*/*{suffix}") if path.parent.name != "examples")


def write_headers() -> None:
    """Fills the folder of pybpe.get_include(): pybpe.h, and its functions for pybpe_import.h."""
    header = Path("csrc/include/pybpe.h").read_text(encoding="utf-8")
    names = re.findall(r"^PYBPE_API [^(]*\b(pybpe_\w+)\(", header, re.MULTILINE)
    functions = "".join(f"#define {name}(...) PYBPE_IMPORTED({name})(__VA_ARGS__)\n" for name in names)
    Path("pybpe/include/pybpe.h").write_text(header, encoding="utf-8")
    Path("pybpe/include/pybpe_functions.h").write_text(functions, encoding="utf-8")


core = Extension(
    "pybpe._core",
    sources=["pybpe/_cython/core.pyx", *core_files(".c")],
    depends=core_files(".h"),
    include_dirs=["csrc", "csrc/include", "pybpe/include", str(pcre2_file("pcre2.h").parent)],
    define_macros=[("PYBPE_BUILDING_CORE", "1"), ("PYBPE_WITH_PCRE2", "1"), ("PCRE2_STATIC", "1")],
    extra_objects=[str(pcre2_file("libpcre2-8.a"))],
    extra_compile_args=["-std=c11", "-O3", "-flto=auto", "-fvisibility=hidden", "-pthread"],
    extra_link_args=["-O3", "-flto=auto", "-pthread", *PRIVATE_PCRE2],
)

# Loops that serve one format or one command. They use the header's constants, and none of its functions.
loops = [
    Extension(
        ".".join(path.with_suffix("").parts),
        sources=[str(path)],
        include_dirs=["pybpe/include"],
        extra_compile_args=["-O3"],
    )
    for path in sorted(Path("pybpe").rglob("*.pyx"))
    if path.parent.name != "_cython"
]

write_headers()
setup(ext_modules=cythonize([core, *loops], build_dir="build", compiler_directives=DIRECTIVES))
