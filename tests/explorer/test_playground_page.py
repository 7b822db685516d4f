"""The playground, in Chromium."""

from itertools import groupby
from unicodedata import combining

import pytest

from pybpe._display.direction import character_levels

from .looking import LAPTOP, MONITOR, PHONE, contrast, from_the_left, open_html, seen, texts, visit

CHINESE = "今天的天气很好，我们一起去公园散步，然后在湖边的小饭馆里吃了午饭。" * 5


def answered(page, action):
    """Does `action`, and waits for the merges that it leads to."""
    page.evaluate("document.querySelector('.derivation').replaceChildren()")
    action()
    page.wait_for_selector(".card:first-child .derivation > *")


def open_playground(page, server_url):
    visit(page, server_url, "playground")
    page.wait_for_selector(".merges")


def type_in_playground(page, server_url, text):
    open_playground(page, server_url)
    answered(page, lambda: page.fill("#text", text))


def pick(page, token):
    answered(page, token.click)


def test_playground(page, server_url, players):
    text = "🙂 a wonderful day"
    type_in_playground(page, server_url, text)
    cards = page.locator("#columns .card").all()
    for card, (name, tok) in zip(cards, players.items(), strict=False):
        ids = tok.encode(text, add_special_tokens=False)
        assert texts(card, "h2") == [name]
        assert texts(card, ".flow small") == list(map(str, ids))
    assert texts(page, "#scores tbody tr") == [
        "gpt2.json 5 4.00 exact",
        "mistral-v1.model 5 4.00 exact",
        "bert-uncased.json (4) loses 7.1% of the text",
        "cl100k_base.tiktoken 5 4.00 exact",
    ]

    pick(page, cards[0].locator(".flow .token", has_text="wonderful"))
    ranks = [f"{state.merge:,}" for state in players["gpt2.json"].trace(" wonderful")[1:]]
    assert texts(cards[0], ".merges .rank") == ["start", *ranks]
    splits = texts(cards[1], ".merges .symbols")
    assert (splits[0], splits[-1]) == ("▁ w o n d e r f u l", "▁wonderful")
    assert "WordPiece has no merges" in cards[2].inner_text()

    page.locator("#faces").get_by_text("Bytes").click()
    assert texts(cards[0], ".flow .token")[-1] == "20 64 61 79 1110"


def test_hostile_text_in_the_playground_stays_text(page, server_url, hostile):
    type_in_playground(page, server_url, hostile)
    pick(page, page.locator(".flow .token").first)
    shown = page.locator(".flow").first.evaluate(
        "flow => (flow.querySelectorAll('small').forEach(id => id.remove()), flow.textContent)"
    )
    assert shown.startswith(hostile.partition("\x1b")[0] + r"\x1b[2J")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(("fault", "message"), [("too long", "up to 20,000"), ("gone", "does not answer")])
def test_a_failure_leaves_nothing_that_looks_current(page, server_url, fault, message):
    open_playground(page, server_url)
    if fault == "gone":
        page.route("**/encode", lambda route: route.abort())
    page.fill("#text", "a " * 10_001 if fault == "too long" else "new text")
    page.wait_for_selector("#text-message.error")
    page.locator(".flow").first.click()
    page.locator("#faces").get_by_text("Bytes").click()
    assert message in page.inner_text("#text-message")
    assert seen(page, "#text-message") == [True]
    assert texts(page, "#scores .count") == ["–"] * 4
    assert texts(page, ".flow, .derivation, #text-size") == [""] * 9

    page.unroute("**/encode")
    answered(page, lambda: page.fill("#text", "a"))
    assert (texts(page, "#text-message"), texts(page, "#scores .count")) == ([""], ["1"] * 4)


def test_a_failed_pick_replaces_the_last_word(page, server_url):
    open_playground(page, server_url)
    page.route("**/trace", lambda route: route.abort())
    pick(page, page.locator(".flow .token").nth(3))
    assert all("does not answer" in text for text in texts(page, ".derivation"))
    assert page.locator(".flow .strong").count() == 0


def test_old_tokens_fade_while_an_answer_is_late(page, server_url):
    open_playground(page, server_url)
    held = []
    page.route("**/encode", lambda route: held.append(route))
    page.fill("#text", "new text")
    page.wait_for_selector("[aria-busy=true]")
    page.locator("#columns").evaluate("node => Promise.all(node.getAnimations().map(a => a.finished))")
    assert contrast(page, ".flow small") < 3
    answered(page, lambda: held[0].continue_())
    assert contrast(page, ".flow small") >= 4.5


def test_all_counts_are_seen_together_and_so_are_a_token_and_its_merges(page, server_url):
    type_in_playground(page, server_url, "A long text has many wonderful words. " * 12)
    for size, cards, count in [(LAPTOP, ".card", 7), (MONITOR, ".card", 7), (PHONE, ".card:last-child", 2)]:
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0)")
        assert seen(page, "#scores .count") == [True] * 4
        pick(page, page.locator(".flow").last.locator(".token", has_text="wonderful").nth(count - 2))
        assert seen(page, f"{cards} :is(.flow .strong, .merges tbody tr:nth-child(3))") == [True] * count


def test_a_chinese_paragraph_is_traced_around_the_picked_token(page, server_url):
    type_in_playground(page, server_url, CHINESE)
    mistral = page.locator("#columns .card").nth(1)
    pick(page, mistral.locator(".flow .token", has_text="公").nth(4))
    assert texts(mistral, "h3") == ["Part of a long word 一起去公园散步"]
    assert texts(mistral, ".merges .symbols") == ["一 起 去 公 园 散 步"]
    assert "no merge joins them" in mistral.inner_text()


@pytest.mark.parametrize("word", ["كتب", "ספר"], ids=["Arabic", "Hebrew"])
def test_each_script_runs_its_own_way_in_every_column(page, server_url, word):
    page.set_viewport_size({"width": 2200, "height": 900})  # so that no line wraps
    type_in_playground(page, server_url, f"{word} iPhone 2024")
    pick(page, page.locator(".flow .token").first)
    for card in page.locator("#columns .card").all():
        labels = texts(card, ".flow .token")
        latin = next(at for at, label in enumerate(labels) if "phone" in label.lower() or label[:2] == "i ")
        expected = [*range(latin, len(labels)), *reversed(range(latin))]
        assert from_the_left(card, ".flow .token") == expected
        for row in card.locator(".merges .symbols").all():
            order = from_the_left(row, ".token")
            assert order == sorted(order, reverse=True)


@pytest.mark.parametrize(
    "line",
    [
        "קניתי iPhone 2024 אתמול.",
        "بسعر 1,299.50 درهم، ٢٠٢٤ 12 34!",
        "He said שלום 12 עולם, to me.",
        "12 שָׁלוֹם: Node.js or C, 50% הנחה",
    ],
    ids=["product", "numbers", "quotation", "marks"],
)
def test_levels_order_characters_as_the_browser_does(page, line):
    order, levels = list(range(len(line))), character_levels(line)
    for level in (2, 1):  # Unicode's rule: reverse each run, from the highest level down
        runs = groupby(order, lambda at, level=level: levels[at] >= level)
        order = [at for is_reversed, run in runs for at in list(run)[:: -1 if is_reversed else 1]]
    open_html(page, f"<p dir=auto>{''.join(f'<span>{character}</span>' for character in line)}</p>")
    marks = {at for at, character in enumerate(line) if combining(character)}  # which have no width
    assert [at for at in from_the_left(page, "span") if at not in marks] == [
        a for a in order if a not in marks
    ]


def test_ids_are_easy_to_read(page, server_url):
    type_in_playground(page, server_url, "so many plain words in all of the hues: qzxjqzxjqzxjqzxjqzxj")
    assert page.locator(".flow small").first.evaluate("id => parseFloat(getComputedStyle(id).fontSize)") >= 12
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert contrast(page, ".flow small, td.id") >= 4.5


def test_a_reload_keeps_the_text(page, server_url):
    type_in_playground(page, server_url, "my own text")
    page.reload()
    page.wait_for_selector(".merges")
    assert (page.input_value("#text"), texts(page, "#scores .count")) == ("my own text", ["3"] * 4)
