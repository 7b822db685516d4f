"""Every output of an analysis marks lost text, explains the sizes, and copes with many and foreign names."""

import csv
import json
import warnings
from xml.etree import ElementTree

import pytest
from matplotlib import font_manager

from pybpe import Error, Tokenizer, analyze
from pybpe._analysis import plots
from pybpe.training import TrainingWarning

from .looking import PHONE, box, contrast, open_file, texts

THAI = "วันนี้อากาศดีมากและฉันอยากออกไปเดินเล่นที่สวนสาธารณะ"
GPT2, MISTRAL, BERT = "gpt2.json", "mistral-v1.model", "bert-uncased.json"


@pytest.fixture(scope="module")
def thai(players):
    return analyze({name: players[name] for name in (BERT, GPT2, MISTRAL)}, texts={"Thai": THAI})


@pytest.fixture(scope="module")
def sizes():
    with pytest.warns(TrainingWarning):
        return analyze(texts={"Fables": "the fox and the crow " * 500}, sizes=[256, 260, 8000, 32_000])


@pytest.fixture(scope="module")
def crowd():
    text = "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少"
    tokenizers = {f"分词器 {n}": Tokenizer.train(text, vocab_size=256 + n) for n in range(12)}
    return analyze(tokenizers, texts={"中文": text, "a/long/path/" * 8: text})


def saved(analysis, path):
    analysis.save(path)
    return path


def words_of_plot(analysis, tmp_path):
    return " ".join(
        " ".join(ElementTree.parse(saved(analysis, tmp_path / "a.svg")).getroot().itertext()).split()
    )


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("The  CAT,\n\tsat\u200b.", 0),  # case and spacing
        ("한국", 0),  # which BERT decomposes
        ("cat 🦩", 1 / 4),
        ("cat🦩", 1),  # one unknown token for the whole word
        ("Việt", 2 / 6),  # two accents
        ("cat " * 100 + "🦩", 1 / 301),
    ],
    ids=["case", "form", "unknown", "word", "accents", "stray"],
)
def test_what_counts_as_lost(players, text, lost):
    (found,) = analyze(players[BERT], texts=text).measures
    assert not found.round_trips
    assert (found.lost_rate, found.loses_text) == (lost, lost > 0.01)
    assert found.rank == (None if found.loses_text else 1)


def test_text_that_is_dropped_without_an_unknown_token_is_lost():
    spec = Tokenizer.train("ab ab", vocab_size=6, model="char-bpe", end_of_word="_").spec()
    spec.token_flags = {}
    (found,) = analyze(Tokenizer(spec), texts="ab กข").measures
    assert (found.unknown_rate, found.lost_rate, found.rank) == (0, 1 / 2, None)


def test_equal_counts_share_a_rank(players, gpt2):
    analysis = analyze([players[MISTRAL], gpt2, gpt2], texts={"digits": "2000", "empty": ""})
    assert [measure.rank for measure in analysis.measures] == [3, 1, 1, None, None, None]


def test_lost_text_is_marked_and_unranked_in_the_data(thai, tmp_path):
    expected = [(True, None), (False, 2), (False, 1)]
    assert min(thai.measures, key=lambda measure: measure.tokens).tokenizer == BERT
    assert [(measure.loses_text, measure.rank) for measure in thai.measures] == expected
    assert [(row["loses_text"], row["rank"]) for row in json.loads(thai.to_json())["measures"]] == expected
    with saved(thai, tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["loses_text"], row["rank"]) for row in csv.DictReader(file)]
    assert rows == [("True", ""), ("False", "2"), ("False", "1")]


def test_lost_text_is_marked_in_the_tables(thai):
    bert, gpt2 = (line.split() for line in str(thai).split("\n")[3:5])
    assert (bert[2:8], gpt2[5]) == (["(1)", "(0.02/char)", "(156.00)", "loses", "text", "100.0%"], "2")
    for tables in (str(thai), thai._repr_html_()):
        assert "loses text" in tables and "is not ranked" in tables


def test_lost_text_gets_no_bar_in_the_plots(thai, tmp_path):
    fertility, bytes_per_token = plots._figure(thai).axes
    assert [name.get_text() for name in fertility.get_yticklabels()] == [MISTRAL, GPT2, BERT]
    assert [axes.patches[-1].get_width() for axes in (fertility, bytes_per_token)] == [0, 0]
    assert bytes_per_token.get_xlim()[1] < 4
    assert "not ranked: loses 100.0% of the text" in words_of_plot(thai, tmp_path)


def test_lost_text_gets_no_bar_on_the_page(thai, page, tmp_path):
    open_file(page, saved(thai, tmp_path / "a.html"))
    assert texts(page, ".row .name") == [MISTRAL, GPT2, BERT]
    assert texts(page, ".row:not(:has(.bar))") == [f"{BERT} not ranked: loses 100.0% of the text"]
    assert box(page, ".best .bar >> nth=1")["width"] > 300
    assert texts(page, "tr.marked td")[1] == BERT


def test_every_output_explains_the_sizes(sizes, page, tmp_path):
    open_file(page, saved(sizes, tmp_path / "a.html"))
    for output in (" ".join(str(sizes).split()), texts(page, "body")[0], words_of_plot(sizes, tmp_path)):
        assert "Not reached: 8,000 and 32,000." in output
        assert "trained on Fables" in output
        assert "Held-out tokens is" in output and "Embedding parameters is" in output
    data = json.loads(sizes.to_json())
    assert (data["texts"], data["unreached_sizes"]) == (["Fables"], [8000, 32_000])
    rows = saved(sizes, tmp_path / "a.csv").read_text(encoding="utf-8-sig").split()
    assert [row.split(",")[0] for row in rows[:3]] == ["vocab_size", "256", "260"]


def test_sizes_that_were_reached_get_no_warning():
    assert "reached" not in str(analyze(texts="the fox and the crow " * 500, sizes=[260]))


def test_csv_holds_one_table_and_no_formula(gpt2, tmp_path):
    rows = saved(analyze({"@t": gpt2}, texts={"=1+1": "a"}), tmp_path / "a.csv").read_text("utf-8").split()
    assert rows[1].startswith("'=1+1,'@t,")
    with pytest.raises(Error, match="one table"):
        analyze(gpt2, texts="a b " * 500, sizes=[256]).save(tmp_path / "b.csv")


def test_each_of_many_tokenizers_is_named_at_its_bar(crowd):
    names = [name.get_text() for name in plots._figure(crowd).axes[0].get_yticklabels()]
    assert names == [f"分词器 {n}" for n in reversed(range(12))] * 2


def test_chinese_names_are_drawn_in_a_picture(gpt2, tmp_path, caplog):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no Chinese font is installed")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")  # what matplotlib says when it draws a box
        analyze({"分词器": gpt2}, texts={"中文": "a"}).save(tmp_path / "a.png")
    assert "findfont" not in caplog.text


@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(246, 245, 241)"), ("dark", "rgb(16, 18, 24)")])
def test_the_page_fits_a_phone_in_either_theme(crowd, page, tmp_path, scheme, paper):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    open_file(page, saved(crowd, tmp_path / "a.html"))
    assert texts(page, "h3")[0] == "中文"
    assert texts(page, ".row .name") == [f"分词器 {n}" for n in reversed(range(12))] * 2
    assert page.locator("html, section").evaluate_all("all => all.every(n => n.scrollWidth <= n.clientWidth)")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
    assert contrast(page, ".value, .headings span, p, th") >= 4.5
