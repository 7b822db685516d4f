"""A pytest plug-in that skips each test which needs a package that is not installed.

With `-p tests.platforms.skip_missing`, the suite runs beside a bare wheel, without the references.
"""

import sys
import traceback

import pytest

from asv_bench.benchmarks import data
from pybpe.errors import MissingExtraError

OWN_PACKAGES = {"asv_bench", "pybpe", "tests"}


class LastFinder:
    """Python asks this finder only for modules that no other has found."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(caller for caller in callers if "importlib" not in caller)
        # The tests of a folder without __init__.py are top-level modules.
        is_test = importer.startswith(("asv_bench", "conftest", "test"))
        if is_test and path is None and name not in OWN_PACKAGES:
            pytest.skip(f"needs {name}", allow_module_level=True)


sys.meta_path.append(LastFinder)
data.download = lambda path: pytest.skip(
    f"needs {path.name}, which `pytest` downloads", allow_module_level=True
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingExtraError as error:
        pytest.skip(str(error))
