"""A trained tokenizer goes to transformers ready for the training of a language model."""

import pytest

from pybpe import Tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::pybpe.training.TrainingWarning")
LINES = ["the ferry leaves the harbour at dawn", "the ferry"]


@pytest.fixture
def trained(tmp_path):
    import transformers

    def train(mlm, **options):
        tok = Tokenizer.train(LINES * 9, vocab_size=320, **options)
        tok.save(tmp_path)
        auto = transformers.AutoTokenizer.from_pretrained(tmp_path)
        rows = [auto(line) for line in LINES]
        assert [row["input_ids"] for row in rows] == tok.encode_batch(LINES).tolist()
        masking = (
            {"mlm_probability": 1.0, "mask_replace_prob": 1.0, "random_replace_prob": 0.0} if mlm else {}
        )
        collator = transformers.DataCollatorForLanguageModeling(auto, mlm, return_tensors="np", **masking)
        return tok, auto, collator(rows)

    return train


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram", "char-bpe"])
def test_masked(trained, model):
    tok, auto, batch = trained(True, model=model, objective="masked")
    assert batch["input_ids"][1, :5].tolist() == [
        tok.cls_id,
        tok.mask_id,
        tok.mask_id,
        tok.sep_id,
        tok.pad_id,
    ]
    assert batch["labels"][1, :5].tolist() == [-100, *tok.encode(LINES[1])[1:3], -100, -100]
    assert ("token_type_ids" in batch) == (model == "wordpiece")
    whole, masked = (auto(f"the {word} leaves")["input_ids"] for word in ("ferry", auto.mask_token))
    assert masked == [*whole[:2], tok.mask_id, *whole[3:]]


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_causal(trained, model):
    tok, auto, batch = trained(False, model=model, objective="causal")
    assert auto.eos_token_id == tok.eos_id != tok.pad_id and set(batch) == {
        "input_ids",
        "attention_mask",
        "labels",
    }
    assert batch["labels"][1, :4].tolist() == [
        tok.bos_id,
        *tok.encode(LINES[1], add_special_tokens=False),
        -100,
    ]


@pytest.mark.parametrize("form", ["<{}>", "<|{}|>", "[{}]"])
def test_spellings_give_roles_but_no_template(trained, form):
    roles = ["bos", "eos", "pad", "unk", "mask", "cls", "sep"]
    texts = [form.format(role.upper() if "[" in form else role) for role in roles]
    tok, auto, _ = trained(True, special_tokens=texts)
    assert [getattr(auto, f"{role}_token") for role in roles] == texts
    assert tok.encode("") == []
