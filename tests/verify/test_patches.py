import difflib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.errors import UserError
from hmppbuild.verify.patches import changes_of, read_patch

PATCH = b"--- a/a.c\t2020\n+++ b/a.c\n@@ -1,3 +1,4 @@\n one\n\n+new\n two\n"
QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources").resolve()

    def changed(patch, text):
        (folder / "a.c").write_bytes(text)
        return changes_of(read_patch(patch), folder, [folder])[0]

    return changed


def test_a_hunk_may_have_moved_and_the_file_keeps_its_bytes(apply):
    change = apply(PATCH, b"\xe9\x0c\r\none\r\n\r\ntwo")
    assert change.after == "\xe9\x0c\r\none\r\n\r\nnew\ntwo"
    assert [change.original_line(line) for line in range(1, 6)] == [1, 2, 3, 4, 4]


def test_a_changed_line_stands_for_the_one_that_it_replaces(apply):
    change = apply(b"--- a.c\n+++ a.c\n@@ -1,3 +1,4 @@\n-a\n-b\n+A\n+B\n+B\n c\n", b"a\nb\nc\n")
    assert [change.original_line(line) for line in range(1, 5)] == [1, 2, 2, 3]


@pytest.mark.parametrize("names", [b"--- a.c\n+++ a.c.new", b'--- "a/\\141.c"\n+++ "b/\\141.c"'])
def test_names_as_diff_and_git_write_them(apply, names):
    assert apply(names + PATCH[PATCH.index(b"\n@@") :], b"one\n\ntwo\n").file == Path("a.c")


@pytest.mark.parametrize(
    ("patch", "text", "said"),
    [
        (b"", b"", "no unified diff"),
        (PATCH, b"one\n\nnew\ntwo\n", "applied to a.c already"),
        (PATCH, b"other\n", "hunk 1 does not fit"),
        (PATCH + b"+more\n", b"one\n\ntwo\n", "not as long as"),
        (PATCH[:-5], b"one\n\ntwo\n", "not as long as"),
        (PATCH.replace(b"a.c", b"b.c"), b"", "not all the patch's files"),
        (b"--- /dev/null\n+++ b/../../x.c\n@@ -0,0 +1 @@\n+x\n", b"", "only the current folder"),
    ],
)
def test_refusals(apply, patch, text, said):
    with pytest.raises(UserError, match=said):
        apply(patch, text)


@QUICK
@given(*[st.lists(st.sampled_from(["a\n", "-- b\n", "\n", "c\r\n"]))] * 2, st.integers(0, 3))
def test_any_diff_gives_the_new_text(apply, old, new, context):
    if diff := "".join(difflib.unified_diff(old, new, "a/a.c", "b/a.c", n=context)):
        assert apply(diff.encode(), "".join(old).encode()).after == "".join(new)


@QUICK
@given(st.integers(0, len(PATCH)), st.integers(0, 9), st.binary(max_size=4))
def test_damage_gives_a_clear_error(apply, at, cut, noise):
    with suppress(UserError):
        assert apply(PATCH[:at] + noise + PATCH[at + cut :], b"one\n\ntwo\n").file.name
