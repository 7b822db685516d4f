"""Each way of installing, on each supported Python, outside the checkout.

Other versions of Python are looked for on PATH, as python3.10 and so on, and among pyenv's.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import pybpe
from tests.embedding.toolchain import FIXTURES, ROOT, lacking, need, run

HERE = Path(__file__).parent
CONSUMER_SETUP = """
import pybpe
from Cython.Build import cythonize
from setuptools import Extension, setup

setup(ext_modules=cythonize([Extension("consumer", ["consumer.pyx"], include_dirs=[pybpe.get_include()])]))
"""


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for python in [shutil.which(f"python{version}"), *pyenv.glob(f"versions/*/bin/python{version}")]:
        if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    return lacking(f"Python {version}")


@pytest.fixture(scope="module")
def quick_compiler(tmp_path_factory):
    """Without optimization a build takes a third of the time; the rest of the suite tests the real one."""
    path = tmp_path_factory.mktemp("compiler") / "cc"
    path.write_text('#!/bin/sh\nexec cc "$@" -O0 -g0\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree as it stands, without what git ignores."""
    need("git")
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}"]
    run("git", "init", folder)
    environments = [f"/{path.parent.name}\n" for path in ROOT.glob("*/pyvenv.cfg")]
    (folder / ".git" / "info" / "exclude").write_text("".join(environments))
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "All", cwd=ROOT)
    run("git", "reset", "--hard", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sdist(repository):
    run(sys.executable, "-m", "build", "--installer=uv", "--sdist", repository)
    (path,) = (repository / "dist").glob("*.tar.gz")
    return path


def install_and_run(folder, python, compiler, *requirements):
    uv = [sys.executable, "-m", "uv", "--no-cache"]  # nothing unoptimized must reach the user's cache
    run(*uv, "venv", "--python", python, folder / "venv")
    python = folder / "venv" / "bin" / "python"
    run(*uv, "pip", "install", "--python", python, *requirements, cwd=folder, CC=compiler)
    return run(python, HERE / "main_job.py", cwd=folder).strip()


def test_wheel_from_the_sdist_and_a_module_that_cimports_it(sdist, quick_compiler, tmp_path):
    pip = [sys.executable, "-m", "pip", "--no-cache-dir"]
    run(*pip, "wheel", "--no-deps", sdist, cwd=tmp_path, CC=quick_compiler)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert all(name.startswith("pybpe") and not name.endswith(".c") for name in names)
    assert {"LICENSE", "THIRD-PARTY-NOTICES.md"} <= {Path(name).name for name in names}
    install_and_run(tmp_path, sys.executable, quick_compiler, wheel, "cython", "setuptools")

    shutil.copy(HERE / "consumer.pyx", tmp_path)
    python, fixture = tmp_path / "venv" / "bin" / "python", FIXTURES / "byte-bpe.pybpe"
    run(python, "-c", CONSUMER_SETUP, "build_ext", "--inplace", cwd=tmp_path, CC=quick_compiler)
    use = f"import consumer; print(consumer.encode({bytes(fixture)}, b'the cat'))"
    expected = pybpe.Tokenizer.from_file(fixture).encode("the cat").tolist()
    assert run(python, "-c", use, cwd=tmp_path) == f"{expected}\n"


def test_git_url_on_python_3_12(repository, quick_compiler, tmp_path):
    url = f"pybpe @ git+{repository.as_uri()}"
    assert install_and_run(tmp_path, find_python("3.12"), quick_compiler, url) == "3.12"


@pytest.mark.parametrize("version", ["3.10", "3.13", "3.14t"])
def test_sdist(sdist, quick_compiler, tmp_path, version):
    assert install_and_run(tmp_path, find_python(version), quick_compiler, sdist) == version.rstrip("t")
