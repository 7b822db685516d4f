"""GPT-2's pair of files, vocab.json and merges.txt, with bytes written in its printable alphabet."""

from __future__ import annotations

import binascii
import os

from pybpe._formats.document import Node, render
from pybpe._formats.options import chosen_split
from pybpe._formats.parsing import MergeTable, TokenTable
from pybpe._formats.vocabulary import set_vocabulary
from pybpe._support.files import decode_lines, naming, path_text, read_bytes
from pybpe.errors import ArgumentError, DataError
from pybpe.spec import Model, Spec, SpecFlag
from pybpe.spec._roles import assign_evident
from pybpe.spec._special_tokens import add_specials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pybpe._formats.options import Options

_GPT2_MERGES_CHECKSUM = 0x49F9CBC7  # RoBERTa and BART have the same merges, and the same pattern
_LONGEST_CUT = 64
_SPECIALS = ("<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>")


def merges_beside(vocab_path: str) -> str:
    folder, name = os.path.split(vocab_path)
    is_usual = name.lower().endswith("vocab.json")
    stem = name[: -len("vocab.json")] if is_usual else os.path.splitext(name)[0] + "-"
    return os.path.join(folder, f"{stem}merges.txt")


def read(document: Node, path: str, options: Options) -> Spec:
    merges_path = options.take("merges")
    if merges_path is None and not os.path.exists(merges_path := merges_beside(path)):
        raise ArgumentError(
            f"a vocab.json needs its merges, and there is no {merges_path}; pass merges= (--merges)"
        )
    ids = document.fields
    spec = Spec(Model.BPE, SpecFlag.BYTE_LEVEL)
    table = TokenTable(ids)
    set_vocabulary(spec, table)
    with naming(path_text(merges_path)):
        merges = list(filter(None, map(str.rstrip, decode_lines(read_bytes(path_text(merges_path))))))
        if merges and merges[0].startswith("#version"):
            del merges[0]
        spec.merges = table.merge_ids(MergeTable(merges))
        _refuse_if_cut(ids, merges, options.unmerged_tokens.union(options.unused.get("special_tokens", ())))
    is_gpt2 = binascii.crc32("\n".join(merges).encode()) == _GPT2_MERGES_CHECKSUM
    spec.splitters = chosen_split(options.take("split"), "gpt2" if is_gpt2 else None)
    if is_gpt2:
        add_specials(spec, {text: ids[text] for text in _SPECIALS if text in ids})
        assign_evident(spec)
    return spec


def _refuse_if_cut(ids: dict[str, int], merges: list[str], added: set[str]) -> None:
    """A token that joins two others had a merge once, unless it is a marker such as <s> or [MASK]."""
    unmade = ids.keys() - {merge.replace(" ", "") for merge in merges} - added
    lost = [
        token
        for token in unmade
        if not (token[:1] + token[-1:] in ("<>", "[]") and len(token) > 2)
        and any(token[:cut] in ids and token[cut:] in ids for cut in range(1, min(len(token), _LONGEST_CUT)))
    ]
    if lost:
        first = min(lost, key=ids.__getitem__)
        more = f" and {len(lost) - 1:,} more tokens" if len(lost) > 1 else ""
        raise DataError(f"the file is cut short, or is another vocabulary's: no merge makes {first!r}{more}")


def write(spec: Spec, path: str) -> dict[str, bytes]:
    from pybpe._formats.export import Target, listed_merges
    from pybpe._formats.tokenizer_json.writer import spellings, vocabulary

    target = Target("vocab.json and merges.txt")
    target.require_bare_byte_bpe(spec)
    target.require_merged_words(spec)
    texts = spellings(spec)
    lines = [
        "#version: 0.2",
        *(f"{texts[left]} {texts[right]}" for left, right in listed_merges(spec, target)),
    ]
    if not path.lower().endswith(".json"):
        path = os.path.join(path, "vocab.json")
    return {path: render(vocabulary(spec, texts)), merges_beside(path): "\n".join([*lines, ""]).encode()}
