"""Builds the one extension: the Cython layer, the C core and a static PCRE2."""

from importlib.metadata import files
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def pcre2_file(name: str) -> Path:
    """A file of the C library that the `pcre2` build requirement installs."""
    return next(Path(str(file.locate())).resolve() for file in files("pcre2") or () if file.name == name)


def core_files(suffix: str) -> list[str]:
    return sorted(str(path) for path in Path("csrc").glob(f"*/*{suffix}") if path.parent.name != "examples")


core = Extension(
    "pybpe._core",
    sources=["pybpe/_core.pyx", *core_files(".c")],
    depends=core_files(".h"),
    include_dirs=["csrc", "csrc/include", str(pcre2_file("pcre2.h").parent)],
    define_macros=[("PYBPE_WITH_PCRE2", "1"), ("PCRE2_STATIC", "1")],
    extra_objects=[str(pcre2_file("libpcre2-8.a"))],
    extra_compile_args=["-std=c11", "-O3", "-fvisibility=hidden", "-pthread"],
    extra_link_args=["-pthread"],
)

setup(ext_modules=cythonize([core], build_dir="build"))
