"""What people hand a transformers tokenizer to gives the same results with pybpe under it.

The models are tiny and random, since only their inputs are in question.
"""

import json
import textwrap

import numpy
import pytest
import torch
import transformers

import pybpe
from asv_bench.benchmarks.data import documents

from ..integrations.comparing import BERT, SENTENCE, SMOL, load, patched, restore_originals, status

TEXTS = [SENTENCE, "Hi", *textwrap.wrap(" ".join(documents("english", 3000)), 300)[:6]]
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def tiny(kind, tokenizer):
    torch.manual_seed(0)
    return kind(kind.config_class(vocab_size=len(tokenizer), initializer_range=1.0, **SIZES)).eval()


def same_either_way(tokenizer, job):
    """Also checks that pybpe did the work, and gives the result."""
    restore_originals()
    wanted = job()
    with patched():
        assert job() == wanted
    assert status(tokenizer).calls > 0
    return wanted


@pytest.mark.parametrize(
    ("task", "kind", "options"),
    [
        ("text-classification", "BertForSequenceClassification", {"batch_size": 4}),
        ("token-classification", "BertForTokenClassification", {"aggregation_strategy": "first"}),
        ("fill-mask", "BertForMaskedLM", {}),
    ],
)
def test_pipeline(task, kind, options):
    tokenizer = load(BERT)
    pipeline = transformers.pipeline(task, tiny(getattr(transformers, kind), tokenizer), tokenizer=tokenizer)
    assert all(same_either_way(tokenizer, lambda: pipeline([f"{text} [MASK]" for text in TEXTS], **options)))


def test_a_chat_pipeline():
    tokenizer = load(SMOL)
    model = tiny(transformers.LlamaForCausalLM, tokenizer)
    pipeline = transformers.pipeline("text-generation", model, tokenizer=tokenizer)
    talk = [{"role": "user", "content": SENTENCE}]
    result = same_either_way(tokenizer, lambda: pipeline(talk, max_new_tokens=8, do_sample=False))
    assert result[0]["generated_text"][-1]["content"]
    assert status(tokenizer).fallbacks == {}


def test_generate_with_a_streamer():
    tokenizer = load(SMOL)
    model = tiny(transformers.LlamaForCausalLM, tokenizer)

    def stream():
        streamer = transformers.TextIteratorStreamer(tokenizer, skip_special_tokens=True)
        options = {"max_new_tokens": 40, "do_sample": False, "streamer": streamer}
        model.generate(**tokenizer(SENTENCE, return_tensors="pt"), **options)
        return list(streamer)

    assert "".join(same_either_way(tokenizer, stream)).startswith(SENTENCE)
    assert status(tokenizer).calls > 40 and status(tokenizer).fallbacks == {}


def test_a_trainer_step_and_its_checkpoint(tmp_path):
    from datasets import Dataset

    def step(tokenizer, folder):
        data = Dataset.from_dict({"text": TEXTS, "label": [0, 1] * 4})
        data = data.map(lambda rows: tokenizer(rows["text"], truncation=True, max_length=32), batched=True)
        arguments = transformers.TrainingArguments(folder, max_steps=1, use_cpu=True, report_to="none")
        model = tiny(transformers.BertForSequenceClassification, tokenizer)
        trainer = transformers.Trainer(model, arguments, train_dataset=data, processing_class=tokenizer)
        loss = trainer.train().training_loss
        return loss, {path.name: path.read_bytes() for path in folder.glob("checkpoint-1/tokenizer*")}

    restore_originals()
    wanted = step(load(BERT), tmp_path / "plain")
    tokenizer = pybpe.accelerate(load(BERT))
    assert step(tokenizer, tmp_path / "accelerated") == wanted and "tokenizer.json" in wanted[1]
    assert status(tokenizer).calls > 0 and status(tokenizer).fallbacks == {}


def test_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    vectors = same_either_way(model.tokenizer, lambda: model.encode(TEXTS, batch_size=4).tolist())
    assert numpy.shape(vectors) == (len(TEXTS), 384)
    assert status(model.tokenizer).fallbacks == {}


def test_llguidance():
    import llguidance.hf

    tokenizer = pybpe.Tokenizer.from_pretrained(SMOL).as_transformers()
    vocabulary = llguidance.hf.from_tokenizer(tokenizer)
    schema = {"type": "object", "properties": {"tide": {"type": "integer"}}, "additionalProperties": False}
    grammar = llguidance.LLMatcher.grammar_from_json_schema(schema)
    for value, is_valid in (12, True), ("high", False):
        matcher = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        assert matcher.consume_tokens(tokenizer.encode(json.dumps({"tide": value}))) is is_valid
    assert status(tokenizer).calls == 2
