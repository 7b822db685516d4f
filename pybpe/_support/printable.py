"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """With control characters escaped, so that what a file holds cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
