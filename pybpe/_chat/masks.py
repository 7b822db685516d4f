"""The spans of a prompt that the model should learn to say.

A template with {% generation %} names them. For any other, the assistant's turn is divided like this:

    <|im_start|>assistant\\n    At noon.    <|im_end|>    \\n
    header                      reply       end of turn    separator

The header is what the generation prompt supplies, so the model never has to say it. Sample conversations
show what a template's header and separator are. A turn that does not fit them is an error, never a guess.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from pybpe._chat.instrumenting import GENERATION
from pybpe._chat.markers import TOOL_RESULT_MARKER, is_reply_name
from pybpe._chat.messages import ASSISTANT_ROLES
from pybpe._chat.template import ChatTemplate, Prompt
from pybpe._chat.turns import Layout, Pass
from pybpe.errors import ArgumentError, UnsupportedError

Span = tuple[int, int]

_MARKER = r"<[^<>\s]+>|\[[^\[\]\s]+\]"
_UNIT = re.compile(rf"{_MARKER}|\w+|.", re.DOTALL)  # texts are compared in these, so no marker is cut in two
_NEXT_MARKER = re.compile(rf"\s*(?:{_MARKER})")
_LAST_MARKER = re.compile(rf"(?:{_MARKER})\s*$")
_SPEAKER = re.compile(r"assistant|chatbot", re.IGNORECASE)
_LONGEST_HEADER = 200
_TOOL_ROLES = ("tool", "function", "ipython", "observation")


def generation_spans(prompt: Prompt) -> list[Span]:
    """What the template's {% generation %} tags enclose."""
    spans, opened = [], None
    for start, end, mark in prompt.runs:
        if start == end and mark[0].block == GENERATION:
            if opened is not None:
                spans.append((opened, start))
            opened = None if mark[0].is_end else start
    return spans


class TurnFormat:
    """How a template frames the assistant's turns, given the values of its variables."""

    def __init__(
        self, template: ChatTemplate, variables: dict[str, Any], right_stripping: tuple[str, ...]
    ) -> None:
        talk = template.sample("user assistant user assistant", variables, False)
        talk = talk or template.sample("system user assistant user assistant", variables, False)
        if talk is None:
            raise _unsure("it refuses a plain conversation of two questions and two replies")
        (opening, closing), (last_opening, last_closing) = _frames(talk)
        if opening != last_opening and re.sub(r"\d", "", opening) == re.sub(r"\d", "", last_opening):
            raise _unsure("it numbers the assistant's turns")

        self._prompt = _generation_prompt(template, variables, "user") or ""
        after_tool = _generation_prompt(template, variables, "user call tool")
        self._prompt_after_tool = self._prompt if after_tool is None else after_tool
        opening = _shared_start(opening.lstrip(), last_opening.lstrip())
        # The header need not start the generation prompt: Command R's has a system turn before it.
        starts = (self._prompt[unit.start() :] for unit in _UNIT.finditer(self._prompt))
        header = max((_shared_start(opening, start) for start in starts), key=len, default="")
        if not header and _before_reasoning(opening):  # the template has no generation prompt
            header = self._prompt = opening
        if _SPEAKER.search(opening, len(header)):
            raise _unsure("its generation prompt differs from the header of a reply")
        self._header = _before_reasoning(header).strip()
        self._after_header = self._prompt.rpartition(self._header)[2] if self._header else ""
        units = _UNIT.findall(self._header)
        self._header_parts = units[:1] + re.findall(_MARKER, self._header)

        self._closes_turns = bool(closing.strip())
        self._closes_with_marker = bool(_LAST_MARKER.search(closing))
        self._separator = closing.removeprefix(last_closing) if last_closing.strip() else ""
        if self._separator == closing:
            self._separator = ""
        self._eos = str(variables.get("eos_token") or "")
        self._right_stripping = right_stripping  # the tokens that take in the white space after them

    def spans(self, prompt: Prompt) -> list[Span]:
        layout, spans = Layout(prompt), []
        roles = [message.get("role") for message in prompt.messages]
        replies = {index for index, role in enumerate(roles) if role in ASSISTANT_ROLES}
        unplaced = replies & {message for _, _, message in layout.quotes}
        for index, passes in layout.turns().items():
            for turn in passes if index in replies else ():
                after_tool = index > 0 and roles[index - 1] in _TOOL_ROLES
                for start, end in _without_tool_results(layout, turn, index, replies):
                    quotes = layout.quotes_in(start, end)
                    unplaced.difference_update(message for _, _, message in quotes)
                    if start == turn.start:
                        opening = layout.text[start : quotes[0][0] if quotes else end]
                        start += self._header_length(opening, after_tool, index)
                        start = self._past_stripped_space(layout.text, start, end)
                    reply_end = max(start, quotes[-1][1]) if quotes else start
                    if _holds_a_tool_result(layout, start, end):
                        raise _unsure(f"it writes a tool's result inside messages[{index}]")
                    spans.append((start, self._end_of_turn(layout, reply_end, end, end < turn.end, index)))
        if unplaced:
            raise _unsure(f"it does not write messages[{min(unplaced)}] as a turn of its own")
        return sorted(spans)

    def _header_length(self, opening: str, after_tool: bool, index: int) -> int:
        """How much of the text before a reply is supplied to the model."""
        prompt = self._prompt_after_tool if after_tool else self._prompt
        if self._header and (at := opening.find(self._header)) >= 0:
            end = at + len(self._header)
            return end + len(_shared_start(opening[end:], self._after_header))
        length = len(_shared_start(opening, prompt))
        if any(part in opening[length:] for part in self._header_parts) or (
            length < len(prompt) and any(part in opening[:length] for part in self._header_parts)
        ):
            raise _unsure(f"it gives messages[{index}] another header than its generation prompt has")
        return length  # the turn goes on without a header, as after a tool's result

    def _past_stripped_space(self, text: str, start: int, end: int) -> int:
        """Phi-3's <|assistant|> takes in the white space that opens a reply, but must not be marked."""
        if text[max(start - _LONGEST_HEADER, 0) : start].rstrip().endswith(self._right_stripping):
            return end - len(text[start:end].lstrip())
        return start

    def _end_of_turn(self, layout: Layout, reply_end: int, end: int, is_interrupted: bool, index: int) -> int:
        closing = layout.text[reply_end:end]
        for literal in layout.literals_in(reply_end, end) if self._eos and self._eos in closing else ():
            if (at := layout.text.find(self._eos, *literal)) >= 0:
                return at + len(self._eos)
        for extra in (self._prompt.strip(), self._separator.strip()):
            if extra and closing.rstrip().endswith(extra):
                closing = closing[: closing.rindex(extra)]
        end = reply_end + len(closing)
        if closing.strip() and self._closes_turns and not is_interrupted:
            if self._closes_with_marker and not _LAST_MARKER.search(closing):
                raise _unsure(f"it ends messages[{index}] without its usual end-of-turn token")
            return reply_end + len(closing.rstrip())
        # Models such as GLM end a turn with the marker that opens the next.
        following = _NEXT_MARKER.match(layout.text, end)
        opens_reply = following and self._header.endswith(following[0].lstrip())
        if following and layout.literals_in(*following.span()) == [following.span()] and not opens_reply:
            return following.end()
        if _LAST_MARKER.search(closing):
            return reply_end + len(closing.rstrip())
        if closing and closing.isspace():  # some end it with a blank line
            return end
        raise UnsupportedError(
            f"the chat template writes no end-of-turn token after messages[{index}], so the model would not "
            "learn to stop; if it writes one before the next message, end with an empty user message"
        )


def _unsure(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"assistant_mask cannot be worked out for this chat template, because {reason}; pass a chat_template "
        "that encloses the assistant's words in {% generation %} and {% endgeneration %}"
    )


def _shared_start(first: str, second: str) -> str:
    if first == second or not first or not second:
        return first and second
    pairs = zip(_UNIT.finditer(first), _UNIT.finditer(second), strict=False)
    return "".join(left[0] for left, _ in takewhile(lambda pair: pair[0][0] == pair[1][0], pairs))


def _before_reasoning(header: str) -> str:
    """A template may or may not open the reasoning itself, so that is no fixed part of the header."""
    markers = (found for found in re.finditer(_MARKER, header) if is_reply_name(found[0]))
    return header[: next((found.start() for found in markers), len(header))]


def _frames(talk: Prompt) -> Iterator[tuple[str, str]]:
    """The text before and after each reply of a sample, within its turn."""
    layout = Layout(talk)
    turns = layout.turns()
    for index in (len(talk.messages) - 3, len(talk.messages) - 1):
        turn = turns.get(index, [Pass(0, 0)])[0]
        quotes = layout.quotes_in(turn.start, turn.end)
        if {message for _, _, message in quotes} != {index}:
            raise _unsure("it does not write each reply as a turn of its own")
        yield talk.text[turn.start : quotes[0][0]], talk.text[quotes[-1][1] : turn.end]


def _generation_prompt(template: ChatTemplate, variables: dict[str, Any], kinds: str) -> str | None:
    """What follows the last turn of a sample when the model is to reply. None if the template refuses it."""
    prompted, bare = (template.sample(kinds, variables, flag) for flag in (True, False))
    if prompted is None or bare is None:
        return None
    layout = Layout(prompted)
    start = len(_shared_start(prompted.text, bare.text))
    if last := layout.turns().get(len(prompted.messages) - 1):  # some templates always write the prompt
        start = min(start, last[-1].end)
    return prompted.text[start:]


def _holds_a_tool_result(layout: Layout, start: int, end: int) -> bool:
    """A result's marker with nothing after it only ends the turn, as after Gemma 4's call of a tool."""
    markers = (TOOL_RESULT_MARKER.search(layout.text, *literal) for literal in layout.literals_in(start, end))
    return any(found and not _LAST_MARKER.match(layout.text, found.start(), end) for found in markers)


def _without_tool_results(layout: Layout, turn: Pass, index: int, replies: set[int]) -> list[Span]:
    """The parts of the assistant's turn around any inner loop that writes other messages, as in Gemma 4."""

    def quotes_others(start: int, end: int) -> bool:
        return any(message not in replies for _, _, message in layout.quotes_in(start, end))

    if not quotes_others(turn.start, turn.end):
        return [(turn.start, turn.end)]
    holes = [inner for inner in turn.inner if quotes_others(inner.start, inner.end)]
    edges = [turn.start, *(edge for hole in holes for edge in (hole.start, hole.end)), turn.end]
    parts = [span for span in zip(edges[::2], edges[1::2], strict=True) if layout.text[slice(*span)].strip()]
    kept = "".join(layout.text[start:end] for start, end in parts)
    # A result may repeat the name of its call, but must hold nothing else that the assistant says.
    repeated = (quote for hole in holes for quote in layout.quotes_in(hole.start, hole.end))
    if any(quotes_others(*part) for part in parts) or any(
        message in replies and layout.text[start:end] not in kept for start, end, message in repeated
    ):
        raise _unsure(f"it mixes messages[{index}] with other messages")
    return parts


def empty_mask_error(prompt: Prompt, max_length: int | None) -> ArgumentError:
    if max_length is not None:
        return ArgumentError(
            f"max_length={max_length} cuts off all that the assistant says, so the mask would be empty; "
            "raise it, cut from the other side with truncation_side=, or leave this conversation out"
        )
    if any(message.get("role") in ASSISTANT_ROLES for message in prompt.messages):
        return ArgumentError("the mask would be empty, because the chat template marks none of the replies")
    return ArgumentError('the mask would be empty, because no message has the role "assistant"')
