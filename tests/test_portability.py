"""What Windows does differently: open files, code pages, paths, ports and Ctrl-C."""

import _thread
import gc
import os
import shutil
import subprocess
import sys
import threading
import weakref

import pytest

from pybpe import Shards, Tokenizer, errors, tokenize_corpus
from pybpe._explorer.server import Explorer

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks the files that are open")


@pytest.fixture(scope="module")
def tok():
    return Tokenizer.train("hug pug", vocab_size=258, special_tokens=["<|終|>"])


@on_windows
def test_a_file_that_stays_open_is_left_as_it_was(tok, tmp_path):
    (path := tmp_path / "a.pybpe").write_bytes(b"old")
    with path.open("rb"), pytest.raises(errors.FileError, match="a.pybpe.*does a program have it open"):
        tok.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_file_that_is_read_for_a_moment_is_replaced(tok, tmp_path):
    (path := tmp_path / "a.pybpe").write_bytes(b"old")
    (reader := threading.Timer(0.1, path.open("rb").close)).start()
    tok.save(path)
    reader.join()
    assert path.read_bytes() == tok.to_bytes()


def write_shards(tok, folder, text, **options):
    (folder / "a.txt").write_text(text)
    tokenize_corpus(tok, folder / "a.txt", folder / "out", eos="<|終|>", **options)
    return Shards(folder / "out")


def test_shards_are_unmapped_with_their_object(tok, tmp_path):
    gc.disable()
    try:
        shards = write_shards(tok, tmp_path, "hug")
        mapped = weakref.ref(shards[0])
        del shards
        assert mapped() is None
    finally:
        gc.enable()
    shutil.rmtree(tmp_path / "out")


@on_windows
def test_mapped_shards_can_be_overwritten_once_they_are_let_go(tok, tmp_path):
    ids = write_shards(tok, tmp_path, "hug")[0]
    with pytest.raises(errors.FileError, match="does a program have it open"):
        write_shards(tok, tmp_path, "pug", overwrite=True)
    assert tok.decode(ids[:-1]) == "hug"
    del ids
    assert tok.decode(write_shards(tok, tmp_path, "pug", overwrite=True).document(0)) == "pug"


def test_a_pipe_gets_utf8(tok, tmp_path):
    tok.save(tmp_path / "語.pybpe")
    for name, stream in [("語.pybpe", "stdout"), ("語語.pybpe", "stderr")]:
        run = subprocess.run([sys.executable, "-m", "pybpe", "info", tmp_path / name], capture_output=True)
        assert ("<|終|>" if stream == "stdout" else name) in getattr(run, stream).decode()


def test_a_mistyped_windows_path_is_not_looked_for_on_the_hub():
    with pytest.raises(errors.MissingFileError, match=r"^models\\mine: "):
        Tokenizer.from_pretrained("models\\mine")


def test_a_port_is_not_shared():
    with Explorer({}) as first, pytest.raises(errors.FileError, match="cannot listen"):
        Explorer({}, port=first.server_address[1])


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_call_on_160_gb_of_text(tok, threads):
    texts = [b"hug pug " * 1_000_000] * 20_000
    (user := threading.Timer(0.1, _thread.interrupt_main)).start()
    with pytest.raises(KeyboardInterrupt):
        tok.count_batch(texts, threads=threads)
    user.join()
