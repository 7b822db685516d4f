"""The Python examples of each page run as they stand, top to bottom, in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = {page.name: "\n".join(EXAMPLE.findall(page.read_text(encoding="utf-8"))) for page in PAGES}


@pytest.mark.network
@pytest.mark.parametrize("page", [name for name, script in SCRIPTS.items() if script])
def test_examples_run(page, tmp_path):
    script, folder = tmp_path / "examples.py", tmp_path / "empty"
    script.write_text(SCRIPTS[page], encoding="utf-8")
    folder.mkdir()
    run = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
