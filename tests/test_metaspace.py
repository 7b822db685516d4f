from pybpe import Tokenizer
from pybpe.spec import Spec, Split, Step


def test_a_space_is_rewritten_wherever_it_falls_in_a_vector():
    spec = Spec()
    spec.tokens = [b"a", "▁".encode()]
    spec.splitters = [Step(Split.METASPACE, text="▁".encode())]
    tokenizer = Tokenizer(spec)
    for before in range(50):
        for after in range(20):
            assert tokenizer.encode("a" * before + " " + "a" * after) == [0] * before + [1] + [0] * after
