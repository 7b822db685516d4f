"""From a corpus to a model that learns, through a DataLoader with workers."""

import json

import pytest
import torch
from torch.utils.data import DataLoader

from pybpe import Shards, Tokenizer, tokenize_corpus


@pytest.mark.parametrize("start_method", [None, "spawn"])
def test_a_tiny_model_learns_from_windows(tmp_path, start_method):
    stories = [f"The cat sat on mat number {number}, and the rat ran away." for number in range(1000)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": story}) + "\n" for story in stories))
    tok = Tokenizer.train(stories, vocab_size=290, special_tokens=["<|endoftext|>"])
    tokenize_corpus(tok, tmp_path / "a.jsonl", tmp_path / "out", validation=0.1, shard_tokens=5000)
    shards = Shards(tmp_path / "out")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Embedding(len(tok), 16), torch.nn.Linear(16, len(tok)))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)

    def loss_on(batch):
        return torch.nn.functional.cross_entropy(model(batch[:, :-1]).transpose(1, 2), batch[:, 1:])

    held_out = next(iter(DataLoader(shards.validation.windows(33), batch_size=32)))
    before = loss_on(held_out).item()
    windows, seen = shards.windows(33, seed=0), []
    for batch in DataLoader(windows, batch_size=8, num_workers=2, multiprocessing_context=start_method):
        optimizer.zero_grad()
        loss_on(batch).backward()
        optimizer.step()
        seen += batch.tolist()
    assert seen == [row.tolist() for row in windows]
    assert loss_on(held_out).item() < before / 3
