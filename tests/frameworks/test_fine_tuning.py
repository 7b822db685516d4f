"""The manual's recipe fine-tunes SmolLM2 for a step, and packing changes nothing that the model sees."""

import json
import re
from pathlib import Path

import pytest
import torch

PAGE = (Path(__file__).parents[2] / "docs/chat.md").read_text("utf-8")
(RECIPE,) = re.findall(r"^```py\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
ROWS = [
    {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]}
    for question, reply in [("When is high tide?", "At noon."), ("And low tide?", "\n\nAt six, in Leith.")]
]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """The recipe's variables, once it has run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("recipe"))
        Path("chats.jsonl").write_text("".join(json.dumps(row) + "\r\n\r\n" for row in ROWS), "utf-8-sig")
        exec(RECIPE, variables := {})
    return variables


def test_the_data_takes_under_ten_lines():
    data = RECIPE[RECIPE.index("name = ") : RECIPE.index("model = ")]
    assert "encode_chat_batch" in data and len(list(filter(None, data.splitlines()))) < 10


@torch.no_grad()
def test_a_step_lowers_the_loss_on_the_replies(recipe):
    replies = recipe["tok"].decode_batch(recipe["inputs"]["labels"].numpy(), unknown="skip")
    assert sorted(map(str.strip, replies)) == ["At noon.<|im_end|>", "At six, in Leith.<|im_end|>"]
    assert recipe["model"](**recipe["inputs"]).loss < recipe["loss"]


@torch.no_grad()
def test_packed_and_padded_batches_have_the_same_loss(recipe):
    batch, model = recipe["tok"].encode_chat_batch(ROWS, assistant_mask=True), recipe["model"]
    packed = batch.packed(96, tensors="pt")
    assert packed["input_ids"].shape == (1, 96)
    wanted = model(**batch.padded(tensors="pt")).loss.item()
    assert model(**packed, use_cache=False).loss.item() == pytest.approx(wanted, abs=1e-3)


def test_ids_reach_an_embedding(recipe):
    ids = recipe["tok"].encode_chat(ROWS[0]["messages"]).to_torch()
    assert recipe["model"].get_input_embeddings()(ids).shape[0] == len(ids)
