"""Any input gives a result or a clear error. The other readers' tests of this lie beside them."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.driver.compile_db.database import named_files, read_database
from hmppbuild.driver.compile_db.steps import read_steps
from hmppbuild.errors import UserError
from hmppbuild.frontend.fortran import FortranOptions
from hmppbuild.frontend.fortran.layout import with_layout
from hmppbuild.frontend.fortran.parsing.lines import SourceLine
from hmppbuild.frontend.fortran.parsing.normaliser import normalise
from hmppbuild.launcher.response import expand, split
from hmppbuild.store.archives import read_members

QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)
FIXED = FortranOptions(fixed_form=True)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


@QUICK
@given(st.lists(st.text(min_size=1)), st.sampled_from([" ", "\r\n", "\t\f"]))
def test_a_response_file_gives_back_its_escaped_words(words, gap):
    assert split(gap.join("".join(f"\\{each}" for each in word) for word in words)) == words


@QUICK
@given(joined("@", "@a ", " ", "'", '"', "\\", "\0", "..", "/", "é", "-optf", "=", ",", "x" * 300))
def test_any_response_file_is_expanded(folder, text):
    (folder / "a").write_text(f"-c {text}".replace("@a ", "@b "))
    (folder / "b").write_text("-DB")
    assert expand(["@a"], folder)[0] == "-c"


WORDS = joined("gcc ", "-c ", "a.c ", "-o ", "cd ", "&& ", "'", "\0", "@", "../", "-I", "\ud800")
VALUES = WORDS | st.none() | st.integers() | st.lists(WORDS | st.none(), max_size=4)
ENTRIES = st.fixed_dictionaries(
    {"directory": st.just(".") | VALUES, "command": WORDS.map("gcc -c a.c {}".format)},
    optional={"arguments": VALUES, "file": VALUES},
)


@QUICK
@given(st.lists(ENTRIES, max_size=2))
def test_any_compile_database_is_read_or_refused(folder, entries):
    data, path = json.dumps(entries).encode(), folder / "compile_commands.json"
    with suppress(UserError):
        compiles = read_steps(read_database(data, path)).compiles
        assert all(each.is_absolute() for each in named_files(data, path))
        assert not any("\0" in word for each in compiles for word in each.flags)


@QUICK
@given(st.integers(0, 140), st.integers(0, 9), joined("9", "-", "/", " ", "\n", "\0"))
def test_a_damaged_archive_gives_members_or_none(folder, at, cut, noise):
    def member(name, data):
        return f"{name:<48}{len(data):<10}`\n{data}"

    whole = "!<arch>\n" + member("//", "long.o/\n") + member("/0", "code")
    (folder / "a.a").write_text(whole[:at] + noise + whole[at + cut :])
    members = read_members(folder / "a.a")
    if not (cut or noise):
        assert [each.name for each in members] == ["long.o"]


@QUICK
@given(st.lists(joined(" " * 6, " " * 60, "\t", *"1&'!c;é\udce9", "2h", "x=", "c$omp", "+y")))
def test_any_lines_get_a_layout_or_a_refusal_and_keep_their_places(texts):
    lines = [SourceLine("a.f", n, text) for n, text in enumerate(texts, 1) if text.strip()]
    with suppress(UserError):
        for sentence in normalise(lines, with_layout(FIXED, lines)):
            assert len(sentence.code) == len(sentence.offsets)
            assert sentence.origin.line in {line.number for line in lines}
