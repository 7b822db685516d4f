"""From a fresh process to the first ids, and saving in other libraries' formats."""

import tempfile
from pathlib import Path

from pybpe import Tokenizer

from .data import vocabulary

_START = "import pybpe; pybpe.Tokenizer.from_file({!r}).encode('Hello, world!')"


class Start:
    params = (
        *("gpt2.json", "deepseek.json", "bert-uncased.json", "xlmr.json"),
        *("cl100k_base.tiktoken", "o200k_base.tiktoken", "mistral-v1.model"),
    )
    param_names = ("vocabulary",)

    def setup(self, name: str) -> None:
        self.path = vocabulary(name)

    def timeraw_own_format(self, name: str) -> str:
        return _START.format(str(vocabulary(name)))

    def timeraw_pybpe_format(self, name: str) -> str:
        native = vocabulary(name).with_name(f"{name}.pybpe")
        Tokenizer.from_file(vocabulary(name)).save(native)
        return _START.format(str(native))

    def peakmem_load(self, name: str) -> None:
        Tokenizer.from_file(self.path)


class Save:
    params = ("a.pybpe", "tokenizer.json", "a.tiktoken", "vocab.json")
    param_names = ("file",)

    def setup(self, file: str) -> None:
        self.tokenizer = Tokenizer.from_file(vocabulary("gpt2.json"))

    def time_save(self, file: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.tokenizer.save(Path(folder, file))
