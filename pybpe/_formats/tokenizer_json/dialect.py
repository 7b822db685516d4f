"""Rewrites a regular expression of tiktoken so that it means the same to tokenizers."""

from __future__ import annotations

import re

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}"
_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP]\w|x\w\w|u[0-9A-Fa-f]{4}|.)"
_MEMBER = r"(?:\\.|[^\[\]&\\])"  # not _ESCAPE, which can match in two ways and so would backtrack
_PART = re.compile(
    rf"""
      (?P<escape> {_ESCAPE} )
    | (?P<set> \[ (?!\^) {_MEMBER}+ && \[\^ {_MEMBER}+ \]\] | \[\^?\]? (?: {_ESCAPE} | [^\]\\] )* \] )
    | (?P<caseless> \(\?i: (?: ['a-z|] | \[[a-z]+\] )* \) )
    | (?P<open> \( (?: \?[:=!>] | \?<[=!] | (?!\?) ) )
    | (?P<count> \{{ \d+ (?:,\d*)? \}} [+?]? )
    | (?P<plain> [^(\[{{] )
    | (?P<other> .{{1,4}} )
    """,
    re.VERBOSE | re.DOTALL,
)
# tokenizers matches these to ligatures such as "ß" when it ignores case; tiktoken does not.
_LIGATURES = re.compile("ss|st|ff|fi|fl")


class Untranslatable(Exception):
    """Holds the part of a pattern that has no sure equivalent."""


def for_tokenizers(pattern: str) -> str:
    groups: list[list[str]] = [[]]  # the parts so far of each group that is open
    for match in _PART.finditer(pattern):
        part, parts = match[0], groups[-1]
        if match.lastgroup == "open":
            groups.append([part])
        elif part == ")" and len(groups) > 1:
            groups[-2].append("".join(parts) + ")")
            groups.pop()
        elif match.lastgroup == "count" and part.endswith("+") and parts:
            parts[-1] = f"(?>{parts[-1]}{part[:-1]})"  # to tokenizers, {1,3}+ repeats
        elif match.lastgroup == "count":
            parts.append(part if "," in part else part.rstrip("?"))  # and {3}? is optional
        elif match.lastgroup == "set":
            parts.append(_set(part))
        elif match.lastgroup == "escape":
            parts.append({r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}.get(part) or _escape(part))
        elif match.lastgroup == "other" or _LIGATURES.search(part):
            raise Untranslatable(part)
        else:
            parts.append({"^": r"\A", "$": r"\z"}.get(part, part))
    return "".join(groups[0])


def _set(part: str) -> str:
    members = re.sub(_ESCAPE, "x", part[1:])
    if members.endswith("]]"):  # one set less another, as in [a-z&&[^q]], is the same to both
        members = members.replace("&&[^", "", 1)
    if re.search(r"\[|&&|--|~~", members):
        raise Untranslatable(part)
    return re.sub(_ESCAPE, lambda match: _WORD if match[0] == r"\w" else _escape(match[0]), part)


def _escape(part: str) -> str:
    letter, rest = part[1], part[2:]
    if letter in "pPx" and rest:
        return rf"\{letter}{{{rest.strip('{}')}}}"
    if letter in "sSdDrntfvAz" or (letter == "u" and rest) or not (letter.isalnum() or letter in "<>"):
        return part
    raise Untranslatable(part)
