"""The examples of each page run as they stand, top to bottom, in an empty folder, and give what it shows."""

import subprocess
import sys
from pathlib import Path

import pytest

from . import run_page

ROOT = Path(__file__).parents[1]
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(run_page.examples(page))
]


def run(page, tmp_path):
    folder = tmp_path / "empty"
    folder.mkdir()
    command = [sys.executable, run_page.__file__, page]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


@pytest.mark.posix("shell")
@pytest.mark.network
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    result = run(page, tmp_path)
    assert result.returncode == 0, result.stderr


def page_of(tmp_path, *blocks):
    page = tmp_path / "page.md"
    page.write_text("\n".join(f"```{language}\n{code}\n```\n" for language, code in blocks))
    return page


@pytest.mark.posix("shell")
def test_examples_share_a_folder_and_their_names(tmp_path):
    page = page_of(
        tmp_path,
        ("sh", "echo 6 > number; echo one   two three"),
        ("text", "one ... three"),
        ("console", "false"),
        ("python", "number = int(open('number').read())"),
        ("python", ">>> (product := number * 7)\n42"),
        ("python", "print(product, file=open('product', 'w'), flush=True)"),
        ("sh", "mv product .."),
    )
    assert run(page, tmp_path).stderr == ""
    assert (tmp_path / "product").read_text() == "42\n"


@pytest.mark.posix("shell")
@pytest.mark.parametrize(
    "blocks",
    [
        [("sh", "false | cat\ntrue")],
        [("sh", "echo 1"), ("text", "2")],
        [("python", "print(1)"), ("text", "2")],
        [("python", ">>> 1\n2")],
        [("python", "assert 1 == 2")],
    ],
)
def test_a_wrong_example_fails(blocks, tmp_path):
    result = run(page_of(tmp_path, *blocks), tmp_path)
    assert result.returncode == 1
    assert "page.md" in result.stderr
