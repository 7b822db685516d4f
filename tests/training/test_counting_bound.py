"""Past `counting_bytes`, the rarest words are dropped."""

from collections import Counter

import pytest

import pybpe
from pybpe import Tokenizer
from pybpe.training import Trainer, TrainingWarning

BOUND = 60_000
LETTERS = str.maketrans("0123456789", "ghijklmnop")


def counts_of(*arguments, threads=1, bound=BOUND, **options):
    return Trainer(threads=threads, counting_bytes=bound).count(*arguments, **options).word_counts()


def test_the_common_words_stay_and_the_rest_are_accounted_for(texts):
    whole, bounded = Counter(dict(counts_of(texts, bound=None))), counts_of(texts)
    kept = dict(bounded)
    assert sum(40 + len(word) for word in kept) <= BOUND < sum(40 + len(word) for word in whole) / 5
    assert all(0.9 * count <= kept[word] <= count for word, count in whole.most_common(20))
    assert sum(kept.values()) + bounded.dropped == whole.total()


@pytest.mark.parametrize("bound", [BOUND, 12_000_000])
def test_the_same_words_go_on_any_number_of_threads(write, texts, bound):
    numbered = " ".join(f"w{number * 7919 % 300_007:x}".translate(LETTERS) for number in range(bound // 25))
    write(book="".join(texts) + numbered)
    results = [counts_of(files="book.txt", threads=threads, bound=bound) for threads in (1, 2, 9)]
    assert results[0].dropped > 0
    assert dict(results[0]) == dict(results[1]) == dict(results[2])


def test_added_counts_are_bounded_too(texts):
    bounded = Trainer(counting_bytes=BOUND).add(counts_of(texts, bound=None)).word_counts()
    assert 0 < len(bounded) < BOUND / 48 and bounded.dropped > 0


def test_training_says_so(texts):
    with pytest.warns(TrainingWarning, match="counting_bytes=60,000, so the rarest were dropped"):
        Tokenizer.train(texts, vocab_size=300, counting_bytes=BOUND)
    with pytest.raises(pybpe.Error, match="no word fits in counting_bytes"):
        Tokenizer.train("a" * BOUND, vocab_size=300, counting_bytes=BOUND)
