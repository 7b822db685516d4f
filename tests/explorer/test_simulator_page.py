"""The merge simulator, served and as one file, in Chromium."""

import pytest

from pybpe._explorer.page import render
from pybpe._explorer.simulator import EXAMPLE, record

from .looking import IS_SEEN, LAPTOP, LARGE_PHONE, PHONE, box, from_the_left, open_file, seen, texts, visit

FIRST_SPLITS = ["l o w _", "l o w e s t _", "n e w e r _", "w i d e r _"]
# Robert Frost, "The Road Not Taken" (1915)
POEM = """Two roads diverged in a yellow wood, And sorry I could not travel both
And be one traveler, long I stood And looked down one as far as I could To where it bent in the undergrowth;
Then took the other, as just as fair, And having perhaps the better claim,
Because it was grassy and wanted wear; Though as for that the passing there
Had worn them really about the same"""
UNSPACED = "".join(chr(0x4E00 + n * n % 997) for n in range(2500))  # more than the panel draws at once


def press(page, name):
    page.click(f"button:text-is('{name}')")


def train_on(page, corpus):
    page.fill("#corpus", corpus)
    press(page, "Train")
    page.wait_for_selector("#corpus-message:not(:has-text('Train'))")
    return page.inner_text("#corpus-message")


def at_each_step(page, expression):
    """Its value before each merge. One script takes all the steps, which is much quicker."""
    return page.evaluate(f"""() => {{
      const isSeen = {IS_SEEN}, forward = document.getElementById("forward"), values = [];
      for (; forward.ariaDisabled !== "true"; forward.click()) values.push({expression});
      return values;
    }}""")


@pytest.fixture(scope="module")
def example_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulator") / "merges.html"
    path.write_bytes(render(record(EXAMPLE)))
    return path


@pytest.fixture(params=["served", "one file"])
def simulator(request, page, server_url, example_file):
    if request.param == "served":
        visit(page, server_url)
    else:
        open_file(page, example_file)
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
    assert texts(page, "#pairs tbody tr")[:3] == ["e r 2, 7 TIE 9", "r _ 7, 11 TIE 9", "w e 10, 2 8"]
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


def test_keys_and_play(page, server_url):
    visit(page, server_url)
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

    visit(page, server_url)
    page.keyboard.press("ArrowRight")
    assert texts(page, ".split .site") == ["er _", "er _"]
    (hue,) = set(hues(".site, #rules tfoot .made"))
    page.keyboard.press("ArrowRight")
    assert hues(".split .fresh, #rules tbody tr:last-child .made") == [hue] * 3
    assert hue not in hues(".site")


def test_a_phone_need_not_scroll_sideways(page, server_url):
    page.set_viewport_size(PHONE)
    visit(page, server_url)
    train_on(page, "Donaudampfschifffahrtsgesellschaftskapitän " * 2)
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.wait_for_selector(".merges", state="attached")
    for view in ("#simulator", "#playground"):
        page.click(f"nav a[href='{view}']")
        page.wait_for_selector(f"{view}-view")
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_own_corpus(page, server_url):
    visit(page, server_url)
    assert train_on(page, "aaa aaa b") == "Read as text: 2 distinct words."
    assert texts(page, ".split .site") == ["a a"]
    press(page, "Step Forward (Merge)")
    assert texts(page, ".split") == ["aa a _", "b _"]
    assert page.inner_text("#corpus-tokens") == "8 from 10"


@pytest.mark.parametrize(
    ("corpus", "message"), [(" \n", "no words"), ("a " * 10_001, "up to 20,000")], ids=["empty", "huge"]
)
def test_a_refused_corpus_leaves_the_last_one(page, server_url, corpus, message):
    visit(page, server_url)
    assert message in train_on(page, corpus)
    assert texts(page, ".split") == FIRST_SPLITS


def test_the_file_shows_the_given_corpus_alone(page, run, tmp_path):
    (tmp_path / "counts.txt").write_bytes(b"\xef\xbb\xbfhug 10\r\n\r\npug 5\r\n")
    run("explore", "counts.txt", "-o", "merges.html")
    open_file(page, tmp_path / "merges.html")
    assert texts(page, "#words tbody tr") == ["hug 10 h u g _", "pug 5 p u g _"]
    assert page.inner_text("#corpus-message") == "Read as word counts: 2 distinct words."
    assert page.locator("textarea, nav").count() == 0


@pytest.mark.parametrize("served", [True, False])
def test_a_hostile_corpus_stays_text(page, server_url, run, tmp_path, hostile, served):
    if served:
        visit(page, server_url)
        train_on(page, hostile)
    else:
        run("explore", "-", "-o", "merges.html", stdin=hostile)
        open_file(page, tmp_path / "merges.html")
    page.keyboard.press("End")
    words = texts(page, "#words .word")
    assert words[:4] == hostile.split()[:4]
    assert words[4:] == [r"\x1b[2J\x1b]0;title\x07\x9b", r"\u202eabc", "$data", "$\\frac$"]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("size", [LARGE_PHONE, LAPTOP], ids=["phone", "laptop"])
def test_a_message_appears_where_the_user_is_looking(page, server_url, size):
    page.set_viewport_size(size)
    visit(page, server_url)
    for corpus, message in [("", "no words"), ("hug 3, pug 2", "as word counts"), (POEM, "as text")]:
        assert message in train_on(page, corpus)
        assert seen(page, "#corpus-message, #equation") == [True, True]


@pytest.mark.parametrize("font_size", [13, 22], ids=["usual", "large"])
def test_the_last_line_clears_the_button_bar(page, server_url, font_size):
    visit(page, server_url)
    page.locator("#controls button").evaluate_all(f"all => all.map(b => b.style.fontSize = '{font_size}px')")
    for width in range(320, 391, 10):
        page.set_viewport_size({"width": width, "height": 720})
        page.evaluate("scrollTo(0, 0)")
        assert seen(page, "#forward, #reset") == [True, True]
        page.evaluate("scrollTo(0, 1e6)")
        lowest = page.locator("#simulator-view p").evaluate_all(
            "all => Math.max(...all.map(line => line.getBoundingClientRect().bottom))"
        )
        assert 0 < lowest <= box(page, "#controls")["y"] < 720


@pytest.mark.parametrize(
    ("corpus", "size"), [(POEM, LAPTOP), (UNSPACED, PHONE)], ids=["poem", "Chinese on a phone"]
)
def test_the_pair_is_in_sight_at_every_step(page, server_url, corpus, size):
    page.set_viewport_size(size)
    visit(page, server_url)
    assert "Read as text" in train_on(page, corpus)
    assert at_each_step(page, "[...document.querySelectorAll('.split .site')].some(isSeen)") == [True] * 100


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_long_equations_move_no_button(page, server_url, size):
    page.set_viewport_size(size)
    visit(page, server_url)
    train_on(page, "Donaudampfschifffahrtsgesellschaftskapitän " + "a" * 70)
    places = (
        "JSON.stringify([...document.querySelectorAll('#controls *')].map(b => b.getBoundingClientRect()))"
    )
    before = at_each_step(page, places)
    press(page, "Play")
    assert len(before) > 30
    assert set(before) == {page.evaluate(places)}


def test_space_plays_whichever_button_was_last_pressed(page, server_url):
    visit(page, server_url)
    page.evaluate("() => { window.setInterval = () => 1 }")  # so that playing takes its first step alone
    for button, rules in [("Step Forward (Merge)", 2), ("Step Back", 2), ("Reset", 1)]:
        press(page, button)
        page.keyboard.press("Space")
        assert (page.inner_text("#play"), len(texts(page, "#rules tbody tr"))) == ("Pause", rules)
        page.keyboard.press("Space")
        assert (page.inner_text("#play"), len(texts(page, "#rules tbody tr"))) == ("Play", rules)
    page.keyboard.press("Enter")
    assert texts(page, "#rules tbody tr") == []


def test_an_underscore_is_not_the_end_of_word_mark(page, server_url):
    visit(page, server_url)
    assert texts(page, "#words-note") == ["_ marks the end of a word."]
    train_on(page, "a_ a")
    assert texts(page, ".split") == ["a _ </w>", "a </w>"]
    assert texts(page, "#words-note") == ["</w> marks the end of a word."]
    train_on(page, "_</w>")
    page.keyboard.press("End")
    assert (texts(page, ".split"), texts(page, ".split .end-of-word")) == (["_</w></w>"], ["</w>"])


def test_ties_and_overlaps_are_explained(page, server_url):
    visit(page, server_url)
    assert "(2, 7) here beats (7, 11)" in texts(page, "#caption")[0]
    assert "An id is" in page.inner_text("#ids-note")
    train_on(page, "aaaa")
    (caption,) = texts(page, "#caption")
    assert "occurs 3 times" in caption and "overlap" in caption and "joins 2 of the 3" in caption
    train_on(page, "aa aa")
    assert "overlap" not in page.inner_text("#caption")


def test_hebrew_runs_from_the_right_and_its_digits_from_the_left(page, server_url):
    visit(page, server_url)
    train_on(page, "אבאב24")
    assert from_the_left(page, ".split .token") == [6, 4, 5, 3, 2, 1, 0]
    assert from_the_left(page, "#equation .token") == [2, 1, 0]
    assert from_the_left(page, "#pairs .best .token") == [1, 0]


def test_a_reload_keeps_the_corpus_and_says_that_it_is_not_the_one_shown(page, server_url):
    visit(page, server_url)
    train_on(page, "hug pug")
    page.reload()
    assert page.input_value("#corpus") == "hug pug"
    assert page.inner_text("#corpus-message") == "Press Train to use this corpus."
