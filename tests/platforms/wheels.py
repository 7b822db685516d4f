"""Cross-compiles a wheel with Zig's Clang, through setup.py, and inspects it."""

import re
import shutil
import sys
from pathlib import Path

import ziglang

from tests.platforms.commands import run, uv_pip, write_script
from tests.platforms.pythons import fetch_python
from tests.platforms.targets import DIGITS, ROOT, VERSION

ZIG = Path(ziglang.__file__).with_name("zig")
PCRE2 = re.search(r"pcre2==[\d.]+", (ROOT / "pyproject.toml").read_text())[0]


def install_for(target, folder, *requirements):
    options = ["--python", sys.executable, "--python-platform", target.uv, "--only-binary", ":all:"]
    uv_pip("install", *options, "--target", folder, *requirements)


def toolchain(target):
    """The variables that point setuptools at the target's compiler and Python."""
    python = fetch_python(target)
    if target.system == "windows":  # setup.py chooses Zig by itself, as it does on Windows
        return {"CFLAGS": f"-I{python}/include", "LDFLAGS": f"-L{python}/libs -lpython{DIGITS}"}
    # Zig has no link-time optimization for macOS, and refuses the option that hides PCRE2's symbols.
    keep = 'for word; do case $word in -flto*|*--exclude-libs*) ;; *) kept+=("$word") ;; esac; done'
    compiler = write_script(
        target.folder / "cc", f'{keep}\nexec "{ZIG}" cc -target {target.zig} "${{kept[@]}}"'
    )
    link = f'"{compiler}" -shared -s "$@"'
    if target.system == "macos":
        link += " -undefined dynamic_lookup"
    if target.name == "musl":  # the standard for wheels has Alpine's name for the C library
        link += ' && while [ "$1" != -o ]; do shift; done'
        link += ' && patchelf --replace-needed libc.so libc.musl-x86_64.so.1 "$2"'
    return {
        "CC": compiler,
        "CFLAGS": f"-I{python}/include/python{VERSION} -DNDEBUG -fwrapv -g0",
        "LDSHARED": write_script(target.folder / "ld", link),
    }


def build_wheel(target):
    """Builds in the checkout, so that all targets share Cython's output."""
    pcre2, built = target.folder / "pcre2", target.folder / "wheel"
    install_for(target, pcre2, PCRE2)
    platform = target.tag.replace("win_", "win-").replace("macosx_11_0_", "macosx-11.0-")
    for folder in [built, *ROOT.glob(f"build/lib.{platform}-*")]:
        shutil.rmtree(folder, ignore_errors=True)
    run(
        *[sys.executable, "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check"],
        *["--outdir", built, ROOT],
        PYTHONPATH=pcre2,
        SETUPTOOLS_EXT_SUFFIX=target.extension_suffix,
        _PYTHON_HOST_PLATFORM=platform,
        **toolchain(target),
    )
    (wheel,) = built.iterdir()
    return wheel
