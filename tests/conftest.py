import os
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from asv_bench.benchmarks import data

THIS_HOST = (None, "", "localhost", "127.0.0.1", "::1", socket.gethostname())

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A shell's background jobs start with SIGINT ignored, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--offline", action="store_true", help="skip every test that needs a download")


def pytest_configure(config):
    """Offline, the downloads are hidden, so that the same tests run whether or not they are there."""
    if config.getoption("offline"):
        empty = tempfile.TemporaryDirectory()
        config.add_cleanup(empty.cleanup)
        os.environ.pop("PYBPE_CORPORA", None)
        data.FOLDER = Path(empty.name)
        data.download = lambda path: pytest.skip("needs a download", allow_module_level=True)
        sys.addaudithook(skip_on_looking_up_another_host)


def skip_on_looking_up_another_host(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in THIS_HOST:
        pytest.skip(f"needs {arguments[0]}")


def pytest_runtest_setup(item):
    if item.config.getoption("offline") and item.get_closest_marker("network"):
        pytest.skip("needs the network")
    if os.name != "posix" and (marker := item.get_closest_marker("posix")):
        pytest.skip(f"needs POSIX's {marker.args[0]}")


def pytest_xdist_auto_num_workers(config):
    """Tests that the command names run in this process, which is quicker to start and to debug."""
    return 0 if config.args_source == config.ArgsSource.ARGS else None
