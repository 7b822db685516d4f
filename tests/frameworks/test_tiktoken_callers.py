"""Libraries that import tiktoken give the same results after `patch_tiktoken`, and never load tiktoken."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from asv_bench.benchmarks.data import documents

from ..integrations.tiktoken_cache import CL100K, GPT2, fill

PROGRAM = Path(__file__).with_name("tiktoken_callers.py")
# litellm would otherwise fetch these tables when it is imported.
LITELLM_TABLES = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"


@pytest.mark.parametrize("library", ["langchain", "llama_index", "litellm"])
def test_a_library_runs_on_the_stand_in(library, tmp_path):
    environment = os.environ | {f"LITELLM_LOCAL_{table}": "True" for table in LITELLM_TABLES.split()}
    environment |= {"PYBPE_CACHE_DIR": str(tmp_path / "empty"), "TMPDIR": str(tmp_path)}
    if library == "langchain":  # the other two bring their own
        environment["TIKTOKEN_CACHE_DIR"] = fill(tmp_path / "cache", {CL100K: "cl100k_base.tiktoken"} | GPT2)
    text = "\n\n".join(text for corpus in ("english", "cjk", "code") for text in documents(corpus, 4000))

    def run(*options):
        command = [sys.executable, PROGRAM, library, *options]
        child = subprocess.run(
            command, input=json.dumps(text), env=environment, capture_output=True, text=True
        )
        assert child.returncode == 0, child.stderr
        return json.loads(child.stdout.splitlines()[-1])

    plain, patched = run(), run("--patch")
    assert patched["results"] == plain["results"] and all(plain["results"])
    assert (plain["loaded"], patched["loaded"]) == (["tiktoken"], ["pybpe"])
    assert patched["connections"] == []
