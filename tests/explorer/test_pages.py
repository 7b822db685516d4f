"""The served page, the one-file page and the notebooks' drawings, in Chromium."""

import pytest

from pybpe import training

FIRST_SPLITS = ["l o w _", "l o w e s t _", "n e w e r _", "w i d e r _"]


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def train_on(page, corpus):
    page.fill("#corpus", corpus)
    press(page, "Train")
    return page.wait_for_selector("#corpus-message:not(:empty)").inner_text()


def type_in_playground(page, server_url, text):
    page.goto(server_url + "#playground")
    page.wait_for_selector(".merges")
    page.fill("#text", text)
    page.wait_for_selector(".merges", state="detached")


def open_file(page, path):
    page.context.set_offline(True)
    page.goto(path.as_uri())


@pytest.fixture(params=["served", "one file"])
def simulator(request, page, server_url, run, tmp_path):
    if request.param == "served":
        page.goto(server_url)
    else:
        run("explore", "-o", "merges.html")
        open_file(page, tmp_path / "merges.html")
    return page


def test_stepping_and_resetting(simulator):
    page = simulator
    assert texts(page, ".panels h2") == [
        "Current Corpus State",
        "Top Pair Frequencies",
        "Learned Merge Rules",
    ]
    assert texts(page, "#words .word") == ["low", "lowest", "newer", "wider"]
    assert texts(page, "#words td.number") == ["5", "2", "6", "3"]
    assert texts(page, ".split") == FIRST_SPLITS
    assert texts(page, "#pairs tbody tr")[:3] == ["e r TIE 9", "r _ TIE 9", "w e 8"]
    assert "2 pairs tie" in page.inner_text("#caption")

    press(page, "Step Forward (Merge)")
    assert texts(page, "#rules tbody tr") == ["1 e + r → er 9"]
    assert texts(page, ".split")[2:] == ["n e w er _", "w i d er _"]
    assert texts(page, ".timeline dd") == ["79 from 88", "12 from 11"]
    assert texts(page, ".tie") == []
    press(page, "Step Forward (Merge)")
    press(page, "Step Forward (Merge)")
    press(page, "Step Back")
    assert texts(page, "#rules tbody .rule") == ["e + r → er", "er + _ → er_"]

    press(page, "Reset")
    assert texts(page, ".split") == FIRST_SPLITS
    assert texts(page, "#rules tbody tr") == []


def test_keys_and_play(simulator):
    page = simulator
    for key in ["ArrowLeft", "ArrowRight", "ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    assert len(texts(page, "#rules tbody tr")) == 1
    press(page, "Play")
    page.wait_for_selector("#rules tbody tr:nth-child(3)")
    press(page, "Pause")
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    assert texts(page, ".split") == ["low_", "lowest_", "newer_", "wider_"]
    assert page.get_by_role("button", name="Step Forward (Merge)").is_disabled()


def test_one_colour_ties_the_pair_to_its_places_and_its_rule(page, server_url):
    def hues(selector):
        script = "nodes => nodes.map(node => getComputedStyle(node).getPropertyValue('--hue'))"
        return page.locator(selector).evaluate_all(script)

    page.goto(server_url)
    page.keyboard.press("ArrowRight")
    assert texts(page, ".split .site") == ["er _", "er _"]
    (hue,) = set(hues(".site, #rules tfoot .made"))
    page.keyboard.press("ArrowRight")
    assert hues(".split .fresh, #rules tbody tr:last-child .made") == [hue] * 3
    assert hue not in hues(".site")


@pytest.mark.parametrize("view", ["#simulator", "#playground"])
def test_a_phone_need_not_scroll_sideways(page, server_url, view):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(server_url)
    train_on(page, "Donaudampfschifffahrtsgesellschaftskapitän " * 2)
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.wait_for_selector(".merges", state="attached")
    page.click(f"nav a[href='{view}']")
    page.wait_for_selector(f"{view}-view")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_own_corpus(page, server_url):
    page.goto(server_url)
    assert train_on(page, "aaa aaa b") == "Read as text: 2 distinct words."
    assert texts(page, ".split .site") == ["a a"]
    press(page, "Step Forward (Merge)")
    assert texts(page, ".split") == ["aa a _", "b _"]
    assert page.inner_text("#corpus-tokens") == "8 from 10"


@pytest.mark.parametrize(
    ("corpus", "message"), [(" \n", "no words"), ("a" * 300_000, "up to 20,000")], ids=["empty", "huge"]
)
def test_a_refused_corpus_leaves_the_last_one(page, server_url, corpus, message):
    page.goto(server_url)
    assert message in train_on(page, corpus)
    assert texts(page, ".split") == FIRST_SPLITS


def test_the_file_shows_the_given_corpus_alone(page, run, tmp_path):
    (tmp_path / "counts.txt").write_bytes(b"\xef\xbb\xbfhug 10\r\n\r\npug 5\r\n")
    run("explore", "counts.txt", "-o", "merges.html")
    open_file(page, tmp_path / "merges.html")
    assert texts(page, "#words tbody tr") == ["hug 10 h u g _", "pug 5 p u g _"]
    assert page.locator("textarea, nav").count() == 0


def test_playground(page, server_url, players):
    text = "🙂 a wonderful day"
    type_in_playground(page, server_url, text)
    cards = page.locator("#columns .card").all()
    for card, (name, tok) in zip(cards, players.items(), strict=True):
        ids = tok.encode(text, add_special_tokens=False)
        assert texts(card, "h2") == [name]
        assert texts(card, ".flow small") == list(map(str, ids))
        assert texts(card, "dd")[:2] == [str(len(ids)), f"{20 / len(ids):.2f}"]

    cards[0].locator(".flow .token", has_text="wonderful").click()
    page.wait_for_selector(".merges")
    ranks = [f"{state.merge:,}" for state in players["gpt2.json"].trace(" wonderful")[1:]]
    assert texts(cards[0], ".merges .rank") == ["start", *ranks]
    splits = texts(cards[1], ".merges .symbols")
    assert (splits[0], splits[-1]) == ("▁ w o n d e r f u l", "▁wonderful")
    assert "WordPiece has no merges" in cards[2].inner_text()

    page.locator("#faces").get_by_text("Bytes").click()
    assert texts(cards[0], ".flow .token")[-1] == "20 64 61 79 1110"


@pytest.mark.parametrize("served", [True, False])
def test_a_hostile_corpus_stays_text(page, server_url, run, tmp_path, hostile, served):
    if served:
        page.goto(server_url)
        train_on(page, hostile)
    else:
        run("explore", "-", "-o", "merges.html", stdin=hostile)
        open_file(page, tmp_path / "merges.html")
    page.keyboard.press("End")
    words = texts(page, "#words .word")
    assert words[:4] == hostile.split()[:4]
    assert words[4:] == [r"\x1b[2J\x1b]0;title\x07\x9b", r"\u202eabc", "$data", "$\\frac$"]
    assert page.locator("img").count() == 0


def test_hostile_text_in_the_playground_stays_text(page, server_url, hostile):
    type_in_playground(page, server_url, hostile)
    page.locator(".flow .token").first.click()
    page.wait_for_selector(".merges")
    shown = page.locator(".flow").first.evaluate(
        "flow => (flow.querySelectorAll('small').forEach(id => id.remove()), flow.textContent)"
    )
    assert shown.startswith(hostile.partition("\x1b")[0] + r"\x1b[2J")
    assert page.locator("img").count() == 0


def test_notebook_drawings(page, gpt2, hostile):
    tok = gpt2.with_tokens([hostile])
    trace = training.trace({"newer": 6, "<b>": 1}, model="char-bpe", end_of_word="_")
    next(trace)
    drawings = [tok.encode(f"Hello{hostile}"), tok.trace(f" low{hostile}"), trace]
    sections = "".join(f"<section>{drawing._repr_html_()}</section>" for drawing in drawings)
    page.set_content(sections + '<p class="token">the notebook</p>')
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
