"""A slow, obvious trainer: it counts every pair afresh before each merge."""

from collections import Counter
from itertools import pairwise

# The order of GPT-2's printable alphabet, which breaks ties among bytes.
PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_ORDER = [bytes([byte]) for byte in PRINTABLE + sorted(set(range(256)) - set(PRINTABLE))]


def merge_word(symbols, pair, token):
    merged = []
    for symbol in symbols:
        if merged and (merged[-1], symbol) == pair:
            merged[-1] = token
        else:
            merged.append(symbol)
    return merged


def naive_merges(words, alphabet, *, limit=10**9, min_frequency=1, prefix=b"", likelihood=False, allows=None):
    """`words` lists (symbols, count), and `alphabet` the symbols in order. Gives (left, right, count)."""
    order = {symbol: rank for rank, symbol in enumerate(alphabet)}
    merges = []
    while len(merges) < limit:
        pairs, singles = Counter(), Counter()
        for symbols, count in words:
            for symbol in symbols:
                singles[symbol] += count
            for pair in pairwise(symbols):
                pairs[pair] += count
        ranked = []
        for (left, right), count in pairs.items():
            token = left + right.removeprefix(prefix)
            if count >= min_frequency and token not in order and (allows is None or allows(token)):
                score = count / (float(singles[left]) * singles[right]) if likelihood else count
                ranked.append((-score, order[left], order[right], left, right, token))
        if not ranked:
            break
        *_, left, right, token = min(ranked)
        order[token] = len(order)
        merges.append((left, right, pairs[left, right]))
        words = [(merge_word(symbols, (left, right), token), count) for symbols, count in words]
    return merges


def byte_words(counts):
    return [([bytes([byte]) for byte in word.encode()], count) for word, count in counts.items()]
