"""Loading the tokenizer of a GGUF file."""

from pybpe import Tokenizer

from .data import llama_cpp_folder


class Load:
    params = ("llama-spm", "bert-bge", "gpt-2", "qwen2", "llama-bpe", "gemma-4", "nomic-bert-moe")
    param_names = ("vocabulary",)

    def setup(self, name: str) -> None:
        self.path = llama_cpp_folder() / f"ggml-vocab-{name}.gguf"

    def time_load(self, name: str) -> None:
        Tokenizer.from_file(self.path)

    def peakmem_load(self, name: str) -> None:
        Tokenizer.from_file(self.path)
