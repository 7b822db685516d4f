"""The mark of text that may hold control tokens."""


class Trusted(str):
    """Text that the program wrote, in which control tokens count. Any edit gives a plain `str` again.

    Example:
        >>> gpt2.encode_parts([Trusted("<|endoftext|>"), "Hello"])
        Tokens([50256, 15496])
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Trusted({super().__repr__()})"
