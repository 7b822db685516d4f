"""Installs a wheel outside the checkout, and runs the main job and the tests there."""

import difflib
import shutil
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download

from asv_bench.benchmarks import data
from tests.platforms import results
from tests.platforms.commands import run
from tests.platforms.pythons import new_environment
from tests.platforms.targets import ROOT
from tests.platforms.wheels import install_for

TEST_PACKAGES = ["pip", "pytest", "pytest-xdist", "hypothesis", "jinja2"]


@cache
def downloads():
    """The arguments of results.py. Nothing is downloaded under emulation."""
    for name in results.VOCABULARIES:
        data.vocabulary(name)
    for name in results.CORPORA:
        data.corpus_path(name)
    model = snapshot_download(results.MODEL, allow_patterns=["*token*.json", "config.json"])
    return Path(model), data.FOLDER


@cache
def native_results():
    return run(sys.executable, "-m", results.__name__, *downloads(), cwd=ROOT).splitlines()


@contextmanager
def installed(target, wheel):
    """Gives a function that runs the target's Python in a folder which has the tests, but not the package."""
    with new_environment(target) as place:
        for name in ["tests", "asv_bench", "csrc", "docs"]:
            shutil.copytree(
                ROOT / name, place.folder / name, ignore=shutil.ignore_patterns(".*", "__pycache__")
            )
        for name in ["pyproject.toml", "README.md"]:
            shutil.copy(ROOT / name, place.folder)
        settings = {
            "PYBPE_DATA": f"{place.root}{data.FOLDER}",
            "CI": "",  # a test may skip for want of a compiler or a browser
            # Without a cache of compiled modules, an emulated Python spends most of its time compiling.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": "",
        }

        def python(*arguments, show=False):
            arguments = [f"{place.root}{one}" if isinstance(one, Path) else one for one in arguments]
            return run(*place.python, *arguments, cwd=place.folder, show=show, **settings)

        # Later NumPys have relocations that need musl 1.2.4, and Debian 12 has 1.2.3.
        extras = [*TEST_PACKAGES, "numpy<2"] if target.name == "musl" else TEST_PACKAGES
        # uv fetches the dependencies at native speed. The target's own pip must then accept the wheel.
        install_for(target, place.packages, "--compile-bytecode", "-r", ROOT / "pyproject.toml", *extras)
        python("-m", "pip", "--isolated", "install", "--no-index", "--no-compile", wheel)
        yield python


def check_results(python):
    theirs = python("-m", results.__name__, *downloads()).splitlines()
    if differences := list(difflib.unified_diff(native_results(), theirs, "native", "wheel", lineterm="")):
        sys.exit("\n".join(differences))
    print(f"{len(theirs)} results equal the native build's")
