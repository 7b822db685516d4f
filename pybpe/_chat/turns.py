"""Which part of a prompt belongs to which message.

Nearly every template writes one message in each pass of a loop. Bookmarks show where the passes lie.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from pybpe._chat.authorship import TEMPLATE
from pybpe._chat.template import Prompt


@dataclass(slots=True)
class Pass:
    """The output of one pass through a block of the template. `message` is the loop's item, if it is one."""

    start: int
    end: int
    block: int | None = None
    message: int | None = None
    inner: list[Pass] = field(default_factory=list)

    def holds_a_message(self) -> bool:
        return self.message is not None or any(inner.holds_a_message() for inner in self.inner)


class Layout:
    """A prompt that was rendered from numbered messages, with bookmarks."""

    def __init__(self, prompt: Prompt) -> None:
        self.text = prompt.text
        self.quotes: list[tuple[int, int, int]] = []  # the (start, end, message) of the messages' own text
        self.literals: list[tuple[int, int]] = []  # the (start, end) of the template's own text
        self.whole = Pass(0, len(self.text))
        indexes = {id(message): index for index, message in enumerate(prompt.messages)}
        stack = [self.whole]
        for start, end, author in prompt.runs:
            if author is TEMPLATE:
                self.literals.append((start, end))
            elif start < end:
                self.quotes.append((start, end, author.message))
            else:
                boundary, item = author
                for depth in range(1, len(stack)):
                    if stack[depth].block == boundary.block:
                        _close(stack, depth, start)
                        break
                if not boundary.is_end:
                    stack.append(Pass(start, start, boundary.block, indexes.get(id(item))))
        _close(stack, 1, len(self.text))

    def quotes_in(self, start: int, end: int) -> list[tuple[int, int, int]]:
        return self.quotes[bisect_left(self.quotes, (start,)) : bisect_left(self.quotes, (end,))]

    def literals_in(self, start: int, end: int) -> list[tuple[int, int]]:
        """The template's own text between `start` and `end`."""
        first = max(bisect_left(self.literals, (start,)) - 1, 0)
        near = self.literals[first : bisect_left(self.literals, (end,))]
        return [(max(left, start), min(right, end)) for left, right in near if right > start]

    def turns(self) -> dict[int, list[Pass]]:
        """For each message that the template writes, its passes. There is nearly always just one."""
        quoting: dict[int, list[Pass]] = {}
        silent: dict[int, list[Pass]] = {}  # such as an empty message, which gets a header all the same
        for part in self._parts(self.whole):
            authors = [message for _, _, message in self.quotes_in(part.start, part.end)]
            # A tool's result may quote the call before it, but no turn quotes a later message.
            owner = max(authors, default=None) if part.message is None else part.message
            if owner is not None and owner in authors:
                quoting.setdefault(owner, []).append(part)
            elif owner is not None and self.text[part.start : part.end].strip():
                silent[owner] = [part]
        return silent | quoting

    def _parts(self, outer: Pass) -> Iterator[Pass]:
        """The passes of the loops over messages, or else of any loop, and what lies between them."""
        done = outer.start
        passes = [inner for inner in outer.inner if inner.holds_a_message()] or outer.inner
        for inner in [*passes, Pass(outer.end, outer.end)]:
            if done < inner.start:
                yield Pass(done, inner.start)
            if inner.message is None and inner.holds_a_message():
                yield from self._parts(inner)
            elif inner.start < inner.end:
                yield inner
            done = inner.end


def _close(stack: list[Pass], depth: int, end: int) -> None:
    """Ends the passes from `depth` on. Those that wrote nothing are dropped."""
    while len(stack) > depth:
        closed = stack.pop()
        closed.end = end
        if closed.start < end:
            stack[-1].inner.append(closed)
