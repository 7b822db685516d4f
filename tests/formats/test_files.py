import errno
import os

import pytest

from pybpe._support.files import write_whole
from pybpe.errors import FileError, MissingFileError


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    with pytest.raises(FileError, match="a: disk full"), write_whole(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "disk full")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.posix("links")
def test_links_and_permissions_are_kept(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to(path)
    with write_whole(tmp_path / "link") as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.posix("devices")
def test_a_pipe_is_written_to_and_not_replaced():
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe, open(writer, "wb"):
        with write_whole(f"/dev/fd/{writer}") as file:
            file.write(b"ids")
        assert pipe.read(3) == b"ids"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MissingFileError, match="nowhere.a: "), write_whole(tmp_path / "nowhere/a"):
        pass
