"""The notebooks' drawings, in Chromium."""

from pybpe import training

from .looking import from_the_left, open_html, texts


def test_notebook_drawings(page, gpt2, hostile):
    tok = gpt2.with_tokens([hostile])
    trace = training.trace({"newer": 6, "<b>": 1}, model="char-bpe", end_of_word="_")
    next(trace)
    drawings = [tok.encode(f"Hello{hostile}"), tok.trace(f" low{hostile}"), trace]
    sections = "".join(f"<section>{drawing._repr_html_()}</section>" for drawing in drawings)
    open_html(page, sections + '<p class="token">the notebook</p>')
    tokens, merges, panels = page.locator("section").all()
    assert texts(tokens, ".token")[0] == "Hello 15496"
    assert texts(tokens, ".token")[1].startswith("</script><script>")
    assert texts(merges, "tbody tr")[0] == "low start l o w"
    assert texts(panels, "tbody tr")[:2] == ["6 n e w er _", "1 < b > _"]
    assert page.locator("img, script, b").count() == 0
    backgrounds = page.locator(".token").evaluate_all(
        "all => all.map(n => getComputedStyle(n).backgroundColor)"
    )
    assert len({*backgrounds[:2], backgrounds[-1]}) == 3
    assert backgrounds[-1] == "rgba(0, 0, 0, 0)"


def test_hebrew_runs_from_the_right_and_latin_within_it_from_the_left(page, players):
    tok, text = players["mistral-v1.model"], "אב iPhone 24"
    assert tok.tokenize(text) == ["▁", "א", "ב", "▁iPhone", "▁", "2", "4"]
    open_html(page, tok.encode(text, add_special_tokens=False)._repr_html_())
    assert from_the_left(page, ".token") == [3, 4, 5, 6, 2, 1, 0]
