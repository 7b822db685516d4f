"""CSV and TSV, as spreadsheets save them."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybpe import errors
from pybpe._corpus import reading
from pybpe._corpus.documents import Corpus

from .files import read, write

TABLE = 'id,text\n1,one\n2,"two, ""née"""\n'
DOCUMENTS = ["one", 'two, "née"']


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.rstrip(),
        TABLE.replace("\n", "\n\n") + ",\n",
        TABLE.replace("\n", ",,\n"),
        TABLE.replace("text", " Text "),
        'id;text\n1;one\n2;"two, ""née"""\n',
        'sep=;\nid;text\n1;one\n2;"two, ""née"""\n',
        'id, text\n1, one\n2, "two, ""née"""\n',
        "Our stories,\n,\n" + TABLE,
        TABLE.replace("2,", "\ufeffid,text\n2,"),
        'text\none\n"two, ""née"""\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, table):
    assert read(write(tmp_path / "a.CSV", table.encode())) == DOCUMENTS


@settings(max_examples=40)
@given(st.lists(st.text('ab",;\t\r\n é\x85')), st.sampled_from(["csv", "tsv"]), st.integers(1, 30))
def test_what_python_writes_comes_back(tmp_path_factory, texts, format, block_size):
    table = io.StringIO()
    csv.writer(table, "excel" if format == "csv" else "excel-tab").writerows(
        [("id", "body"), *enumerate(texts)]
    )
    path = write(tmp_path_factory.getbasetemp() / f"a.{format}.gz", gzip.compress(table.getvalue().encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "RECORD_BLOCK_BYTES", block_size)
        assert read(path, field="body") == texts


def test_a_cell_may_be_long(tmp_path):
    long = "word\n" * 300_000
    assert read(write(tmp_path / "a.csv", f'id,text\n1,"{long}"\n'.encode())) == [long]


@pytest.mark.parametrize(
    ("row", "cause"),
    [(b"3,a, b", "2 cells, but this row has 3"), (b"3", "this row has 1"), (b"3,caf\xe9", "not UTF-8")],
)
def test_a_bad_row_is_named_or_counted(tmp_path, row, cause):
    path = write(tmp_path / "a.csv", b'id,text\n1,"a\nb"\n' + row + b"\n4,c\n")
    with pytest.raises(errors.DataError, match=f"a.csv, line 4: .*{cause}"):
        read(path)
    corpus = Corpus(files=path, skip_bad=True)
    assert (list(corpus), corpus.skipped) == ([b"a\nb", b"c"], 1)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id;body\n1;text\n", r"no column 'text'; the header has \['id', 'body'\]"),
        ("one\ntext\ntwo\n", "no column 'text'"),
        ("text,text\na,b\n", "2 columns have the name"),
        ('id,text\n1,"one\n2,two\n', "line 2: a quoted cell is not closed"),
    ],
)
def test_a_table_that_is_in_doubt_is_refused_under_skip_bad_too(tmp_path, table, cause):
    with pytest.raises(errors.DataError, match=cause):
        read(write(tmp_path / "a.csv", table.encode()), skip_bad=True)


def test_tsv_without_quoting(tmp_path):
    path = write(tmp_path / "a.tsv", b'id\ttext\n1\t"Hi," I said\n')
    with pytest.raises(errors.DataError, match="--input-format plain-tsv"):
        read(path)
    assert read(path, input_format="plain-tsv") == ['"Hi," I said']
