"""decode_stream's stop strings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybpe
from tests.samples import load

pieces = st.sampled_from(["a", "b", "ab", " ", "\n", "User:", "🌞", "東"])


def texts(least, most):
    return st.lists(pieces, min_size=least, max_size=most).map("".join)


@given(text=texts(0, 20), stops=st.lists(texts(1, 3), min_size=1, max_size=3))
def test_each_step_gives_all_that_is_certain(text, stops):
    tok = load("gpt2.json")
    plain, stream = tok.decode_stream(), tok.decode_stream(stop=stops)
    seen = given_out = ""
    for id in tok.encode(text):
        if not stream.stopped:
            seen += plain.step(id)
        given_out += stream.step(id)
        found = [seen.index(stop) for stop in stops if stop in seen]
        begun = [at for at in range(len(seen) + 1) if any(stop.startswith(seen[at:]) for stop in stops)]
        assert given_out == seen[: min(found or begun)]
        assert stream.stopped == bool(found)
    assert given_out + stream.flush() == (given_out if stream.stopped else text)


def test_the_prompt_stops_nothing_and_flush_starts_anew():
    tok = load("gpt2.json")
    stream = tok.decode_stream(tok.encode("Q: a Q"), "Q:")
    assert "".join(map(stream.step, tok.encode(": b Q: c"))) + stream.flush() == ": b "
    assert stream.stopped
    assert stream.step(64) == "a" and not stream.stopped


def test_a_skipped_special_token_still_stops():
    tok = load("gpt2.json")
    stream = tok.decode_stream(stop=["<|endoftext|>"], skip_special_tokens=True)
    assert [stream.step(id) for id in [64, 27, 50256, 64]] == ["a", "", "<", ""] and stream.stopped


@pytest.mark.parametrize(
    ("stop", "cause"), [([""], "empty"), ([13], "must be a str"), (b"a", "must be a str")]
)
def test_bad_stop_strings(stop, cause):
    with pytest.raises(pybpe.Error, match=cause):
        load("gpt2.json").decode_stream(stop=stop)
