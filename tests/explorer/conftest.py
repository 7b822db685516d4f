import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pybpe
from asv_bench.benchmarks.data import vocabulary

from .looking import LAPTOP

CHROMIUM_OPTIONS = ["--disable-quic", "--disable-gpu", "--process-per-site"]
PLAYERS = ["gpt2.json", "mistral-v1.model", "bert-uncased.json"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.endswith("_COLOR")},
    "PYTHONPATH": str(Path(pybpe.__file__).parents[1]),
}


@pytest.fixture(scope="session")
def players():
    return {name: pybpe.Tokenizer.from_file(vocabulary(name)) for name in PLAYERS}


@pytest.fixture(scope="session")
def gpt2(players):
    return players["gpt2.json"]


@pytest.fixture(scope="session")
def hostile():
    """Markup, a terminal's escapes, a direction override, and what templates and formulas expand."""
    return (
        "</script><script>window.broken=1</script> <img/src=x/onerror=window.broken=1> <!-- &lt; "
        "\x1b[2J\x1b]0;title\x07\x9b \u202eabc $data $\\frac$"
    )


@pytest.fixture
def run(tmp_path):
    """Runs the command line in the test's folder."""

    def run(*arguments, stdin="", status=0, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "pybpe", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=ENVIRONMENT | variables,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def server_url():
    options = [f"--tokenizer={vocabulary(name)}" for name in [*PLAYERS, "cl100k_base.tiktoken"]]
    command = [sys.executable, "-m", "pybpe", "explore", "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as server:
        yield server.stdout.readline().strip().partition("#")[0]
        server.terminate()


# Playwright runs an event loop in this thread, which must be gone before other folders' tests fork.
@pytest.fixture(scope="package")
def tab():
    """One for all tests, because opening a tab costs more than most of them."""
    lack = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser") or lack("Chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lack("playwright is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)
        yield browser.new_page(reduced_motion="reduce", viewport=LAPTOP)
        browser.close()


@pytest.fixture
def page(tab):
    """Fails the test if a script throws, if the page breaks its own policy, or if hostile text runs."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda line: "Content Security Policy" in line.text and problems.append(line.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    broken = tab.evaluate("window.broken")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.evaluate("location.protocol === 'http:' && sessionStorage.clear()")
    tab.unroute_all()
    tab.context.set_offline(False)
    tab.set_viewport_size(LAPTOP)
    tab.emulate_media(color_scheme="light")
    assert (broken, problems) == (None, [])
