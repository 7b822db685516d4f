"""Byte-pair encoding, as slowly and plainly as it can be said."""


def merge(symbols, rank_of):
    """Joins the pair of lowest rank, the leftmost of equals, until `rank_of` gives None for all."""
    symbols = list(symbols)
    while True:
        ranks = [rank_of(left, right) for left, right in zip(symbols, symbols[1:], strict=False)]
        ranked = [(rank, place) for place, rank in enumerate(ranks) if rank is not None]
        if not ranked:
            return symbols
        _, place = min(ranked)
        symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]


def single_bytes(text):
    return [bytes([byte]) for byte in text]
