"""A pytest plug-in that skips each test at the moment that it uses something which is not there.

With `-p tests.platforms.skip_missing`, the suite runs beside a bare wheel: without the references, and
on Windows without modules such as `fcntl`. The other tests of the same file still run.
"""

import builtins

import pytest

from asv_bench.benchmarks import data
from pybpe.errors import MissingExtraError

OWN_PACKAGES = ("asv_bench", "pybpe", "tests")
real_import = builtins.__import__


def skip(needed):
    pytest.skip(f"needs {needed}", allow_module_level=True)


class Missing(type):
    """A class that stands for a package which is not installed, and for everything in it."""

    def __getattr__(cls, name):
        if name.startswith(("__", "_pytest", "pytest")):  # pytest is looking for tests and fixtures
            raise AttributeError(name)
        return cls

    def __call__(cls, *arguments, **options):
        skip(cls._package)

    __getitem__ = __instancecheck__ = __iter__ = __call__


def import_or_stand_in(name, globals=None, locals=None, fromlist=(), level=0):
    try:
        return real_import(name, globals, locals, fromlist, level)
    except ModuleNotFoundError as error:
        # The tests of a folder without __init__.py are top-level modules.
        in_test = (globals or {}).get("__name__", "").startswith(("asv_bench", "conftest", "test"))
        if not in_test or error.name.startswith(OWN_PACKAGES):
            raise
        return Missing("Missing", (), {"_package": error.name})


builtins.__import__ = import_or_stand_in
data.download = lambda path: skip(f"{path.name}, which a plain `pytest` downloads")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingExtraError as error:
        pytest.skip(str(error))
