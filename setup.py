"""Builds the core extension (the Cython layer, the C core and a static PCRE2), and a few small ones.

A cross build names its target in _PYTHON_HOST_PLATFORM, as tests/platforms/wheels.py does.
"""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

# isort: split
from distutils.ccompiler import CCompiler, new_compiler  # setuptools' own, now that it is imported

PLATFORM = sysconfig.get_platform()
WINDOWS = PLATFORM.startswith("win")
NOTICE = "pybpe is compiling from source, which takes about a minute."
REQUIREMENTS = (
    "Building pybpe from source needs a 64-bit, little-endian Python with its headers, and GCC or Clang. "
    "On Windows it needs the Clang of the package ziglang, which pip fetches by itself; MSVC cannot "
    "compile it. See docs/platforms.md."
)
PROBE = """\
#include <Python.h>
#if !defined(__GNUC__) || __SIZEOF_POINTER__ != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "not GCC or Clang for a 64-bit, little-endian machine"
#endif
"""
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


def core_files(suffix: str) -> list[str]:
    paths = Path("csrc").glob(f"*/*{suffix}")
    return sorted(path.as_posix() for path in paths if path.parent.name != "examples")


def core_extension() -> Extension:
    tuning = ["-O3"] if WINDOWS else ["-O3", "-flto=auto", "-pthread"]
    # Keeps this PCRE2 apart from any other in the process, as macOS and Windows do by themselves.
    private_pcre2 = ["-Wl,--exclude-libs,ALL"] if "linux" in PLATFORM else []
    macros = ["PYBPE_BUILDING_CORE", "PYBPE_BUILDING_SHARED", "PYBPE_WITH_PCRE2", "PCRE2_STATIC"]
    return Extension(
        "pybpe._core",
        sources=["pybpe/_cython/core.pyx", *core_files(".c")],
        depends=core_files(".h"),
        include_dirs=["csrc", "csrc/include", "pybpe/include"],
        define_macros=[(name, "1") for name in macros],
        # Fusing a multiplication with an addition, as Clang does on Arm, would change trained scores.
        extra_compile_args=["-std=c11", "-ffp-contract=off", "-fvisibility=hidden", *tuning],
        extra_link_args=[*tuning, *private_pcre2],
    )


def small_extensions() -> list[Extension]:
    """Loops that serve one format or one command."""
    return [
        Extension(
            ".".join(path.with_suffix("").parts),
            sources=[path.as_posix()],
            depends=[header.as_posix() for header in Path("pybpe/include").glob("*.h")],
            include_dirs=["pybpe/include"],
            extra_compile_args=["-O3"],
        )
        for path in sorted(Path("pybpe").rglob("*.pyx"))
        if path.parent.name != "_cython"
    ]


def write_headers() -> None:
    """Fills the folder of pybpe.get_include(): pybpe.h, and its functions for pybpe_import.h."""
    header = Path("csrc/include/pybpe.h").read_text(encoding="utf-8")
    names = re.findall(r"^PYBPE_API [^(]*\b(pybpe_\w+)\(", header, re.MULTILINE)
    functions = "".join(f"#define {name}(...) {name}_imported()(__VA_ARGS__)\n" for name in names)
    for name, text in [("pybpe.h", header), ("pybpe_functions.h", functions)]:
        path = Path("pybpe/include", name)
        if not path.exists() or path.read_text(encoding="utf-8") != text:  # a new date means a rebuild
            path.write_text(text, encoding="utf-8")


def pcre2_file(name: str) -> Path:
    """A file of the C library that the `pcre2` build requirement installs."""
    return next(Path(str(file.locate())).resolve() for file in files("pcre2") or () if file.name == name)


def compile_pcre2(compiler: CCompiler, folder: Path) -> list[str]:
    """The objects of PCRE2, made as its NON-AUTOTOOLS-BUILD describes."""
    source = pcre2_file("config.h.generic").parent
    for name in ["src", "deps/sljit/sljit_src"]:
        shutil.copytree(source.parent / name, folder / name, dirs_exist_ok=True)
    for template in ["config.h.generic", "pcre2.h.generic", "pcre2_chartables.c.dist"]:
        shutil.copy(source / template, folder / "src" / Path(template).stem)
    unused = {"convert", "dfa_match", "dftables", "fuzzsupport", "jit_test", "serialize", "substitute"}
    sources = [path for path in folder.glob("src/pcre2_*.c") if path.stem[len("pcre2_") :] not in unused]
    switches = ["HAVE_CONFIG_H", "PCRE2_STATIC", "SUPPORT_JIT", "SUPPORT_PCRE2_8", "SUPPORT_UNICODE"]
    macros = [("PCRE2_CODE_UNIT_WIDTH", "8"), *((name, "1") for name in switches)]
    return compiler.compile(
        sorted(map(str, sources)), output_dir=str(folder), macros=macros, extra_postargs=["-O2"]
    )


def zig_compiler(default: CCompiler) -> CCompiler:
    """Zig's Clang with the folders and macros of `default`. It links the same C runtime as Python."""
    machine = {"win-amd64": "x86_64", "win-arm64": "aarch64"}.get(PLATFORM)
    if machine is None:
        raise PlatformError(REQUIREMENTS)
    # Without a target, Zig would use every instruction that this machine's CPU has.
    command = [sys.executable, "-m", "ziglang", "cc", "-target", f"{machine}-windows-gnu"]
    compile_flags, link_flags = (shlex.split(os.environ.get(name, "")) for name in ["CFLAGS", "LDFLAGS"])
    compiler = new_compiler(compiler="unix")
    compiler.set_executables(
        compiler_so=[*command, "-DMS_WIN64", "-DNDEBUG", "-fwrapv", "-g0", *compile_flags],
        linker_so=[*command, "-shared", "-s", *link_flags],
    )
    compiler.macros = default.macros
    compiler.include_dirs = default.include_dirs
    compiler.library_dirs = default.library_dirs
    return compiler


def compile_in_pool(compiler: CCompiler, pool: ThreadPoolExecutor) -> None:
    """Makes `compiler` work on several files at once, the longest first. setuptools takes them in turn."""
    compile_in_turn = compiler.compile

    def compile_at_once(sources: list[str], **options: Any) -> list[str]:
        longest_first = sorted(sources, key=os.path.getsize, reverse=True)
        return list(pool.map(lambda source: compile_in_turn([source], **options)[0], longest_first))

    compiler.compile = compile_at_once


def tell_user(message: str) -> None:
    """pip and uv hide a build's output, so the message also goes straight to the terminal, if any."""
    print(message, file=sys.stderr)
    if not sys.stderr.isatty():
        with suppress(OSError), open("CONOUT$" if os.name == "nt" else "/dev/tty", "w") as terminal:
            print(f"\n{message}", file=terminal)


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        if WINDOWS and self.compiler:
            raise PlatformError(f"The compiler {self.compiler} was chosen. {REQUIREMENTS}")
        self.parallel = self.parallel or os.cpu_count() or 1

    def build_extensions(self) -> None:
        if WINDOWS:
            self.compiler = zig_compiler(self.compiler)
            for extension in self.extensions:  # or the linker would leave import libraries in the wheel
                import_library = Path(self.build_temp, f"{extension.name}.lib")
                extension.extra_link_args += ["-Xlinker", "--out-implib", "-Xlinker", str(import_library)]
        self.check_compiler()
        tell_user(NOTICE)
        translations = cythonize(self.extensions, build_dir="build", compiler_directives=DIRECTIVES)
        for extension, translated in zip(self.extensions, translations, strict=True):
            extension.sources, extension.depends = translated.sources, translated.depends
        with ThreadPoolExecutor(self.parallel) as pool:
            compile_in_pool(self.compiler, pool)
            self.link_pcre2(next(one for one in self.extensions if one.name == "pybpe._core"))
            super().build_extensions()

    def check_compiler(self) -> None:
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text(PROBE)
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (CCompilerError, ExecError, OSError):
            raise PlatformError(REQUIREMENTS) from None

    def link_pcre2(self, core: Extension) -> None:
        core.include_dirs.append(str(pcre2_file("pcre2.h").parent))
        if WINDOWS:  # the package's library is for MSVC's linker only
            core.extra_objects = compile_pcre2(self.compiler, Path(self.build_temp, "pcre2"))
        else:
            core.extra_objects = [str(pcre2_file("libpcre2-8.a"))]


write_headers()
setup(ext_modules=[core_extension(), *small_extensions()], cmdclass={"build_ext": BuildExtensions})
