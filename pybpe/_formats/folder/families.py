"""What transformers' tokenizer classes know, and a model's files therefore leave unsaid."""

from __future__ import annotations

from pybpe._formats.folder import pipelines, statements

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pybpe._formats.document import Node
    from pybpe.spec import Spec

    Edit = Callable[[Spec, Node], None]


class Family:
    """One class of transformers.

    Args:
        name: The class's name, less "Tokenizer".
        defaults: The config's entries where it has none.
        file: The vocabulary that the class can complete, if a folder has no tokenizer.json.
        pipeline: Completes that file, before the special tokens are added.
        post_processor: Completes it afterwards.
        statements: Each applies some of the config's keys, whichever file the vocabulary came from.
    """

    def __init__(
        self,
        name: str,
        defaults: dict[str, Any],
        file: str | None = None,
        pipeline: Edit | None = None,
        post_processor: Edit = pipelines.bos_and_eos,
        statements: tuple[Edit, ...] = (),
    ) -> None:
        self.class_name = f"{name}Tokenizer"
        self.defaults = {"model_input_names": ["input_ids", "attention_mask"], **defaults}
        self.file = file
        self.pipeline = pipeline
        self.post_processor = post_processor
        self.statements = statements


def _tokens(**named: str) -> dict[str, Any]:
    return {f"{role}_token": text for role, text in named.items()}


_TYPED = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
_TYPED_LAST = {"model_input_names": ["input_ids", "attention_mask", "token_type_ids"]}
_LEFT = {"padding_side": "left"}
_BERT = _tokens(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_DEBERTA = _BERT | _tokens(bos="[CLS]", eos="[SEP]")
_ALBERT = _DEBERTA | _tokens(unk="<unk>", pad="<pad>")
_LLAMA = _tokens(bos="<s>", eos="</s>", unk="<unk>")
_FAIRSEQ = _LLAMA | _tokens(sep="</s>", pad="<pad>", cls="<s>", mask="<mask>")
_ROBERTA = _FAIRSEQ | {"mask_token": {"content": "<mask>", "lstrip": True}}
_XLNET = _LLAMA | _tokens(sep="<sep>", pad="<pad>", cls="<cls>", mask="<mask>")
_T5 = _tokens(eos="</s>", unk="<unk>", pad="<pad>")
_GEMMA = _tokens(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>") | _LEFT
_END = "<|endoftext|>"
_GPT2 = _tokens(bos=_END, eos=_END, unk=_END)
_QWEN = _tokens(eos=_END, unk=_END, pad=_END)
_COHERE = _tokens(bos="<BOS_TOKEN>", eos="<|END_OF_TURN_TOKEN|>", unk="<UNK>", sep="<SEP>", pad="<PAD>")

_CASE = (statements.bert_normalizer,)
_SPACE = (statements.byte_level_prefix,)
_DUMMY = (statements.metaspace_prefix,)
_ALBERT_KEYS = (*_DUMMY, statements.accents, statements.lowercase)
_FAIRSEQ_FILE = "sentencepiece.bpe.model"

GENERIC = Family("PreTrained", {})
GENERIC.class_name = "PreTrainedTokenizerFast"  # takes a tokenizer.json as it stands, in every release
BERT = Family("Bert", _BERT | _TYPED, "vocab.txt", None, pipelines.bert_ends, _CASE)
LLAMA = Family("Llama", _LLAMA | _LEFT, "tokenizer.model", statements=(statements.llama_prefix,))

_ALL = (
    BERT,
    LLAMA,
    Family("DistilBert", _BERT, "vocab.txt", None, pipelines.bert_ends, _CASE),
    Family("MPNet", _ROBERTA | _tokens(unk="[UNK]"), "vocab.txt", None, pipelines.roberta_ends, _CASE),
    Family("GPT2", _GPT2, "vocab.json", statements=_SPACE),
    Family("CodeGen", _GPT2, "vocab.json", statements=_SPACE),
    Family("GPTNeoX", _GPT2 | _tokens(pad="<|padding|>"), statements=_SPACE),
    Family("Qwen2", _QWEN, "vocab.json", pipelines.qwen2, statements=(statements.qwen_prefix,)),
    Family("Qwen3_5", _QWEN, statements=(statements.qwen_prefix,)),
    Family("Cohere", _COHERE | _tokens(cls="<CLS>", mask="<MASK_TOKEN>") | _LEFT, statements=_SPACE),
    Family("Whisper", _GPT2, statements=(*_SPACE, statements.whisper_prompt)),
    Family("Roberta", _ROBERTA, "vocab.json", None, pipelines.roberta_ends, (*_SPACE, statements.trimming)),
    Family("Deberta", _DEBERTA | _TYPED_LAST, statements=_SPACE),
    Family(
        "CLIP",
        _GPT2 | _tokens(bos="<|startoftext|>", pad=_END),
        "vocab.json",
        pipelines.clip,
        pipelines.fairseq_ends,
    ),
    Family("Gemma", _GEMMA, "tokenizer.model"),
    Family("CodeLlama", _LLAMA | _LEFT, statements=(statements.code_llama_prefix,)),
    Family("T5", _T5, "spiece.model", pipelines.t5, pipelines.t5_ends, (statements.sentinels,)),
    Family("XLMRoberta", _FAIRSEQ, _FAIRSEQ_FILE, pipelines.xlm_roberta, pipelines.fairseq_ends, _DUMMY),
    Family("Nllb", _FAIRSEQ, _FAIRSEQ_FILE, pipelines.nllb, statements=(statements.nllb_language,)),
    Family("Albert", _ALBERT, "spiece.model", pipelines.albert, pipelines.bert_ends, _ALBERT_KEYS),
    Family("FNet", _ALBERT | {"model_input_names": ["input_ids", "token_type_ids"]}, statements=_ALBERT_KEYS),
    Family(
        "DebertaV2",
        _DEBERTA | _TYPED_LAST,
        "spm.model",
        pipelines.deberta,
        pipelines.bert_ends,
        (statements.lowercase, statements.deberta_splits),
    ),
    Family("RemBert", _ALBERT, statements=_ALBERT_KEYS),
    Family("BigBird", _BERT | _LLAMA | _tokens(pad="<pad>"), statements=_DUMMY),
    Family("Camembert", _FAIRSEQ, statements=_DUMMY),
    Family("Barthez", _FAIRSEQ, statements=_DUMMY),
    Family("XGLM", _LLAMA | _tokens(sep="</s>", pad="<pad>", cls="<s>"), statements=_DUMMY),
    Family("Blenderbot", _ROBERTA, statements=_SPACE),
    Family("MBart", _FAIRSEQ, statements=(statements.mbart_language,)),
    Family("MBart50", _FAIRSEQ, statements=(statements.mbart50_language,)),
    Family("XLNet", _XLNET | _LEFT, statements=(statements.lowercase,)),
    Family("Funnel", _XLNET, statements=_CASE),
)

# Other classes, and the model types of config.json, that come to the same.
_ALIASES = {
    "albert": "yoso",
    "bert": "convbert electra ernie layoutlm lxmert megatronbert mobilebert nomicbert squeezebert "
    "align blip chineseclip flava git groundingdino vilt visualbert",
    "clip": "clipseg groupvit oneformer owlv2 owlvit xclip",
    "cohere": "ayavision cohere2",
    "roberta": "bart clap data2vectext ibert led lilt longformer mvp robertaprelayernorm",
    "gpt2": "blip2 dbrx gptj gptneo opt phi starcoder2",
    "gptneox": "falconmamba mamba mamba2 mpt olmo olmoe rwkv",
    "qwen2": "qwen25omni qwen25vl qwen2audio qwen2moe qwen2vl qwen3 qwen3moe qwen3next qwen3vl qwen3vlmoe",
    "qwen35": "qwen35moe qwen35moetext qwen35text",
    "gemma": "gemma2 gemma3 gemma3n gemma3ntext gemma3text recurrentgemma t5gemma",
    "llama": "idefics idefics2 mistral mixtral",
    "nllb": "nllbmoe",
    "t5": "mt5 switchtransformers",
    "xlmroberta": "xmod",
}

# For these model types, transformers builds Qwen's pipeline with this split, whatever the other files say.
FORCED_SPLITS = {
    "qwen2": "qwen2",
    **dict.fromkeys(("qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text"), "qwen3.5"),
}

# For these model types, transformers takes a tokenizer.json as it stands, whatever class is named.
NOT_LLAMAS = (
    *("mistral", "mistral3", "ministral", "mixtral", "pixtral", "phi3", "phi3_v", "phimoe"),
    *("arctic", "jamba", "llava", "llava_next", "vipllava", "internlm3", "minicpm3", "nemotron"),
)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.removesuffix("Fast").removesuffix("Tokenizer").lower()))


_BY_KEY = {_key(family.class_name): family for family in _ALL}
_BY_KEY |= {alias: _BY_KEY[key] for key, aliases in _ALIASES.items() for alias in aliases.split()}
_BY_KEY |= dict.fromkeys(("pretrained", "tokenizersbackend"), GENERIC)


def family_named(name: str) -> Family | None:
    """The family of a class or of a model type, if it is known."""
    if name == "distilbert":  # this model type gets BERT's class, though a class bears its name
        return BERT
    return _BY_KEY.get(_key(name))
