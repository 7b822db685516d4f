"""Folders like those in which tiktoken keeps its downloads, under the names that it gives them."""

import shutil

from asv_bench.benchmarks.data import vocabulary

P50K = "ec7223a39ce59f226a68acc30dc1af2788490e15"
CL100K = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
GPT2 = {
    "6c7ea1a7e38e3a7f062df639a5b80947f075ffe6": "gpt2-vocab.json",
    "6d1cbeee0f20b3d9449abfede4726ed8212e3aee": "gpt2-merges.txt",
}


def fill(folder, files):
    folder.mkdir()
    for name, source in files.items():
        shutil.copy(vocabulary(source), folder / name)
    return str(folder)
