"""Conversations, beside what transformers takes for the same ids. Each message is 2,000 characters long."""

from __future__ import annotations

from transformers import AutoTokenizer
from transformers.utils.chat_template_utils import render_jinja_template

from pybpe import Tokenizer

from .data import documents, llama_cpp_folder, vocabulary

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MARKED_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role + '\\n' }}{% if m.role == 'assistant' %}"
    "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
    "{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '\\n' }}{% endfor %}"
)


def conversation(count: int) -> list[dict[str, str]]:
    text = "\n".join(documents("english", 2100 * count))
    roles = ("user", "assistant")
    return [{"role": roles[i % 2], "content": text[2000 * i : 2000 * (i + 1)]} for i in range(count)]


class Prompts:
    params = ["smollm2", "qwen3", "gemma3"]
    param_names = ("model",)

    def setup(self, model: str) -> None:
        self.tokenizer = Tokenizer.from_pretrained(SMOL if model == "smollm2" else str(vocabulary(model)))
        self.template = self.tokenizer.chat_template
        if model == "qwen3":
            self.template = (llama_cpp_folder() / "Qwen-Qwen3-0.6B.jinja").read_text("utf-8")
        self.messages = conversation(200)

    def time_encode_chat(self, model: str) -> None:
        self.tokenizer.encode_chat(self.messages, chat_template=self.template)

    def time_transformers_renderer_then_encode(self, model: str) -> None:
        variables = self.tokenizer.named_tokens
        (text,), _ = render_jinja_template([self.messages], chat_template=self.template, **variables)
        self.tokenizer.encode(text, add_special_tokens=False, allowed_special="all")


class Masks:
    params = [20, 200, 1000]
    param_names = ("messages",)

    def setup(self, count: int) -> None:
        self.tokenizer = Tokenizer.from_pretrained(SMOL)
        self.reference = AutoTokenizer.from_pretrained(SMOL, model_max_length=10**9)
        self.messages = conversation(count)
        self.pairs = [self.messages[start : start + 2] for start in range(0, count, 2)]

    def time_published_template(self, count: int) -> None:
        self.tokenizer.encode_chat(self.messages, assistant_mask=True)

    def time_generation_tags(self, count: int) -> None:
        self.tokenizer.encode_chat(self.messages, chat_template=MARKED_TEMPLATE, assistant_mask=True)

    def time_transformers(self, count: int) -> None:
        self.reference.apply_chat_template(
            self.messages, chat_template=MARKED_TEMPLATE, return_assistant_tokens_mask=True
        )

    def time_padded_batch_of_pairs(self, count: int) -> None:
        self.tokenizer.encode_chat_batch(self.pairs, assistant_mask=True).padded()

    def time_transformers_padded_batch_of_pairs(self, count: int) -> None:
        options = {"return_assistant_tokens_mask": True, "padding": True, "return_tensors": "np"}
        self.reference.apply_chat_template(self.pairs, chat_template=MARKED_TEMPLATE, **options)
