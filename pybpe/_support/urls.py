"""URLs without their secrets. Manifests travel with their shards, and messages end up in logs."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

MIN_SECRET_LENGTH = 4  # a shorter value, as in ?dl=1, would be found all over a message
_URL = r"[A-Za-z][A-Za-z0-9+.-]*://\S*[^\s'\",:;.)]"

# fsspec takes no "?" for part of a path on these.
_SERVER_SCHEMES = ("ftp", "sftp", "ssh", "smb", "hdfs", "webhdfs")
# Elsewhere, this is the "?" that is not where a wildcard stands, as in part-?, a?/b or a?.txt.
_BARE_QUERY = r"(?<![-_?*])\?(?=[^/?*]{4,}$)(?!.*\.\w{1,9}$)"


def is_url(path: str) -> bool:
    return "://" in path


def is_web(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def chain_of(url: str) -> list[str]:
    """The URLs that fsspec chains with "::", as in zip://a.txt::s3://bucket/a.zip."""
    return re.split(r"(?<=\w)::(?=\w+::)|::(?=[\w+.-]+://)", url)


def public_name(path: str) -> str:
    """A URL less its user, password, query and fragment. A path stays as it is."""
    return "::".join(_parted(link)[0] for link in chain_of(path)) if is_url(path) else path


def without_secrets(message: str, url: str = "") -> str:
    """A message with every URL in it made public, and with the secrets of `url` gone wherever they stand."""
    if is_url(url):
        message = message.replace(url, public_name(url))
    message = re.sub(_URL, lambda found: public_name(found[0]), message)
    hidden = [part for link in chain_of(url) for part in _parted(link)[1]]
    values = {value for part in hidden for value in (part, *re.split(r"[&;]\w+=|^\w+=|[:@/?#]", part))}
    spellings = {spell(value) for value in values for spell in (str, unquote, _quoted)}
    for secret in sorted(spellings, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", message)
    return message


def _quoted(value: str) -> str:
    return quote(value, safe="", errors="replace")


def _parted(url: str) -> tuple[str, list[str]]:
    """The public name, and what was taken out.

    urllib is no help here, because people paste passwords that hold "/", "?", "#" or "@" unescaped.
    Where a URL can be read in two ways, more is taken out.
    """
    scheme, mark, rest = url.partition("://")
    hidden = []
    may_have_password = re.match(r"[^/]*:", rest)
    has_port = re.match(r"[^/:@]*:\d+(/|$)", rest)
    if not has_port and (login := re.match(r"([^/]*:.*?)@(?=[^@/?]*([/?]|$))", rest)):
        hidden.append(login[1])
        rest = rest[login.end() :]
    # Outside the web, "?" may be a wildcard and "#" part of a name.
    if query := re.search(r"[?#]|;(?=\w+=)" if is_web(url) else r"[?#;](?=[^/]*=)", rest):
        hidden.append(rest[query.end() :])
        rest = rest[: query.start()]
    if login := re.match(r"(.*)@" if may_have_password else r"([^/]*)@", rest):
        hidden.append(login[1])
        rest = rest[login.end() :]
    if query := re.search(r"\?" if scheme.lower() in _SERVER_SCHEMES else _BARE_QUERY, rest):
        hidden.append(rest[query.end() :])
        rest = rest[: query.start()]
    return scheme + mark + rest, hidden
