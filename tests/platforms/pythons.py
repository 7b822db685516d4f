"""A Python for each target: its headers to build with and, but for macOS, a way to run it here."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.platforms.commands import run, write_script
from tests.platforms.targets import VERSION
from tests.platforms.wine import running_wine

DEBIAN_MAIN = ["Origin: Debian", "Component: main", "Identifier: Packages"]


def fetch_python(target):
    """The folder of the target's Python, which is kept for the next run."""
    prefix, finished = target.folder / "python", target.folder / "python-is-there"
    if not finished.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        if target.conda:
            options = ["--prefix", prefix, "--platform", target.conda, "--channel", "conda-forge"]
            run("micromamba", "create", "--yes", *options, f"python={VERSION}")
        else:
            build_python_for_musl(prefix)
        if target.system == "windows":  # pip was unpacked here, as for Linux, where it would hide Lib
            shutil.rmtree(prefix / "lib", ignore_errors=True)
        finished.touch()
    return prefix


def unpack_debian_sources(folder, *packages):
    """Leaves the system's own lists of packages as they are."""
    (folder / "lists" / "partial").mkdir(parents=True)
    sources = run("apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", *DEBIAN_MAIN)
    (folder / "sources.list").write_text("\n".join(sorted(set(sources.splitlines()))))
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "none",
        "State::Lists": "lists",
        "Cache": ".",
    }
    apt = ["apt-get", *(f"-oDir::{name}={folder / place}" for name, place in places.items())]
    run(*apt, "update")
    run(*apt, "source", "--download-only", *packages, cwd=folder)
    for package in packages:
        (archive,) = (path for path in folder.glob(f"{package}_*.orig.tar.*") if path.suffix != ".asc")
        (folder / package).mkdir()
        run("tar", "--extract", "--strip-components=1", "--file", archive, cwd=folder / package)


def build_python_for_musl(prefix):
    """One program with all its modules built in. It has zlib, but no ssl, bz2, lzma or ctypes."""
    folder = prefix / "sources"
    unpack_debian_sources(folder, f"python{VERSION}", "zlib")
    source, zlib = folder / f"python{VERSION}", folder / "zlib"
    make = ["make", f"--jobs={os.cpu_count()}"]
    run("./configure", "--static", cwd=zlib, CC="musl-gcc", CFLAGS="-O1")
    run(*make, "libz.a", cwd=zlib)
    # musl-gcc would name glibc's architecture, which configure takes for a contradiction.
    compiler = write_script(folder / "cc", '[ "$1" = --print-multiarch ] || exec musl-gcc "$@"')
    settings = {
        "CC": compiler,
        "OPT": "-O0 -DNDEBUG -fwrapv -DTHREAD_STACK_SIZE=0x200000",  # as Alpine has it
        "CPPFLAGS": f"-I{zlib}",
        "LDFLAGS": f"-L{zlib}",
    }
    options = [f"--prefix={prefix}", "--disable-test-modules", "--with-pkg-config=no", "--without-ensurepip"]
    run("./configure", *options, cwd=source, MODULE_BUILDTYPE="static", **settings)
    shutil.copy(source / "Modules" / "Setup.stdlib", source / "Modules" / "Setup.local")
    run(*make, "Makefile", cwd=source)
    run(*make, "pybuilddir.txt", "inclinstall", cwd=source)

    library = prefix / "lib" / f"python{VERSION}"
    shutil.copytree(source / "Lib", library, ignore=shutil.ignore_patterns("test"))
    shutil.copy(next(source.glob("build/*/_sysconfigdata*.py")), library)
    (library / "lib-dynload").mkdir()
    (prefix / "bin").mkdir()
    shutil.copy(source / "python", prefix / "bin" / "python")
    shutil.rmtree(folder)


class Environment(NamedTuple):
    folder: Path  # to work in
    packages: Path
    python: list[Path]  # the command
    root: str = ""  # goes before a path of this machine


@contextmanager
def new_environment(target):
    """A new virtual environment of the target's Python, outside the checkout."""
    prefix = fetch_python(target)
    if target.system == "windows":
        with running_wine() as (wine, drive):
            (folder := drive / "work").mkdir()
            run(wine, prefix / "python.exe", "-m", "venv", "--without-pip", "venv", cwd=folder)
            venv = folder / "venv"
            yield Environment(folder, venv / "Lib/site-packages", [wine, venv / "Scripts/python.exe"], "Z:")
        return
    with tempfile.TemporaryDirectory() as scratch:
        venv = Path(scratch, "venv")
        packages, python = venv / f"lib/python{VERSION}/site-packages", venv / "bin/python"
        packages.mkdir(parents=True)
        python.parent.mkdir()
        (venv / "pyvenv.cfg").write_text(f"home = {prefix}/bin\ninclude-system-site-packages = false\n")
        if target.name == "aarch64":  # Python takes the script for itself, so its children are emulated too
            qemu = "qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu"
            write_script(python, f'exec {qemu} -0 "$0" "{prefix}/bin/python" "$@"')
        else:
            python.symlink_to(prefix / "bin/python")
        yield Environment(Path(scratch), packages, [python])
