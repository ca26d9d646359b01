import errno
import fcntl
import json
from pathlib import Path

import pytest

from hmppbuild.errors import UserError
from hmppbuild.language import Language
from hmppbuild.store.atomic import write_atomically
from hmppbuild.store.compiles import Compile
from hmppbuild.store.fragments import Fragment, FragmentStore, Summary, digest_of, read_body

COMPILE = Compile(
    Path("/s/\udce9\n.c"), Path("/b/a.o"), Language.C, Path("/b"), "cc", ("-DX",), (("CPATH", "i"),)
)
BODY = b'[1,"two"]'
FRAGMENT = Fragment(COMPILE, "1.0", (("/s/a.h", "f00"),), Summary(("/s/a.c",)), digest_of(BODY))


@pytest.fixture
def store(tmp_path):
    store = FragmentStore(tmp_path)
    store.record([COMPILE])
    store.write(FRAGMENT, BODY)
    return store


def test_a_fragment_is_json_and_reads_back(store):
    assert store.read(COMPILE) == FRAGMENT
    assert store.recorded() == ([COMPILE], [])
    assert read_body(store.path(COMPILE)) == [1, "two"]
    assert json.loads(store.path(COMPILE).read_bytes())["format"] == 1


def test_a_fragment_that_is_cut_anywhere_or_altered_is_missing(store):
    data = store.path(COMPILE).read_bytes()
    for damaged in [*(data[:n] for n in range(len(data))), data.replace(b"two", b"too"), b"[]"]:
        store.path(COMPILE).write_bytes(damaged)
        assert store.read(COMPILE) is None


def test_a_fragment_stands_in_for_its_damaged_record(store):
    [record] = store.folder.glob("*.record.json")
    record.write_text("{")
    assert store.recorded() == ([COMPILE], [])
    store.path(COMPILE).unlink()
    assert store.recorded() == ([], [record])


def test_a_newer_format_is_refused_by_name(store):
    [record] = store.folder.glob("*.record.json")
    record.write_text('{"format": 2}')
    with pytest.raises(UserError, match="format 2"):
        store.recorded()


def test_a_command_replaces_the_earlier_sources_of_its_output(store):
    other = COMPILE._replace(source=Path("/s/b.c"))
    twice = other._replace(output=Path("/b/pic/a.o"))
    store.record([other])
    store.record([twice])
    assert set(store.recorded().compiles) == {other, twice}


def test_a_file_system_without_locks_still_works(store, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with store.lock(COMPILE):
        assert store.read(COMPILE) == FRAGMENT


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
