"""Who may write which control token.

The C core guards the special tokens and the markers (pybpe_is_marker): only trusted spans give them. This
module picks those that the assistant may write too, and finds any other token that frames a template's turns.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from pybpe._base import BaseTokenizer
from pybpe._chat.authorship import TEMPLATE, ReplyMarkers, written_by
from pybpe.spec import AddedFlag

if TYPE_CHECKING:
    from pybpe._chat.template import ChatTemplate, Prompt

# No file says what a marker is for, and a template need not use all of them. Their names do say it.
_TOOL_RESULT = r"(?:tool|function).?(?:response|output|result)"
_TURN_NAME = re.compile(
    rf"user|assistant|system|human|developer|observation|reminder|header|{_TOOL_RESULT}"
    r"|(?:start|begin|end).?of.?(?:text|sentence|turn|message)"
    r"|(?<![a-z])(?:model|bot|chatbot|sys|role|turn|im|inst|eot|eom|eos|bos|ipython|message|msg)(?![a-z])"
    r"|^\W*(?:s|start|begin|end|tool)\W*$",
    re.IGNORECASE,
)
_REPLY_NAME = re.compile(
    r"think|thought|reason|(?:tool|function).?(?:call|sep)|call.?id|python.?tag|dsml"
    r"|(?<![a-z])(?:args?|invoke|param|parameter)(?![a-z])",
    re.IGNORECASE,
)
# These usually lie inside a reply, but a template could as well frame its turns with them.
_LIKELY_REPLY_NAME = re.compile(r"reflect|scratch|answer|solution|channel|(?<![a-z])action", re.IGNORECASE)
TOOL_RESULT_MARKER = re.compile(rf"[<\[][^\s<>]*{_TOOL_RESULT}", re.IGNORECASE)
_PUNCTUATED = re.compile(r"[^\w\s▁]")  # words and runs of white space are text, never markers

_PLAIN_SAMPLES = (
    "system user assistant user assistant",
    "user assistant user assistant",
    "user assistant tool",
)


def is_reply_name(marker: str) -> bool:
    """Whether a marker's name says that it belongs to reasoning or to a call of a tool."""
    return bool(_REPLY_NAME.search(marker)) and not _TURN_NAME.search(marker)


class ControlTokens:
    """The texts of a tokenizer's control tokens. It holds no reference to the tokenizer."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        added = {id: text for text, id in tokenizer.added_tokens.items()}
        self.special = frozenset(tokenizer.special_tokens)
        self.markers = frozenset(
            added.get(id) or tokenizer.token_bytes(id).decode(errors="replace").lstrip()
            for id in tokenizer._compiled.marker_ids
        )
        self.all = self.special | self.markers
        self.other_added = [
            text for text in added.values() if text not in self.all and text[1:] and _PUNCTUATED.search(text)
        ]
        self.right_stripping = tuple(
            text for text, _, flags in tokenizer._compiled.added if flags & AddedFlag.RSTRIP
        )
        self.named = {name: written_by(text, TEMPLATE) for name, text in tokenizer.named_tokens.items()}

    def rules_for(self, template: ChatTemplate) -> tuple[ReplyMarkers, frozenset[str]]:
        """The markers that the assistant may write, and the other added tokens that need a guard."""
        named = set(self.named.values())
        candidates = {text for text in self.all - named if not _TURN_NAME.search(text)}
        allowed = set(filter(_REPLY_NAME.search, candidates))
        likely = set(filter(_LIKELY_REPLY_NAME.search, candidates - allowed))
        doubtful = (candidates & self.markers) - allowed - likely
        if not (likely or doubtful or self.other_added):
            return ReplyMarkers(allowed), frozenset()

        variables: dict[str, Any] = {**self.named, "documents": None}
        turns = [template.sample(kinds, variables, False) for kinds in _PLAIN_SAMPLES]
        replies = [template.sample("user", variables, True), template.sample("user call", variables, False)]
        if not any(turns):  # nothing is known, so whatever the template holds may frame a turn
            allowed.update(text for text in likely | doubtful if text not in template.source)
            return ReplyMarkers(allowed), frozenset(
                text for text in self.other_added if text in template.source
            )

        # What comes before the first message may be prose, whose words frame nothing.
        turn_frames = "".join(map(_after_first_message, turns))
        reply_frames = "".join(map(_after_first_message, replies))
        turn_text = "".join(prompt.text for prompt in turns if prompt)
        allowed.update(text for text in likely if text not in turn_frames)
        allowed.update(
            text
            for text in doubtful
            if text not in turn_text and (text in reply_frames or text not in template.source)
        )
        frames = turn_frames + reply_frames
        return ReplyMarkers(allowed), frozenset(text for text in self.other_added if text in frames)


def _after_first_message(prompt: Prompt | None) -> str:
    if prompt is None:
        return ""
    ends = (end for start, end, author in prompt.runs if start < end and author is not TEMPLATE)
    return prompt.text[next(ends, 0) :]
