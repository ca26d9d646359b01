import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.driver.compile_db.links import closed_objects, without_archives
from hmppbuild.driver.compile_db.shell import simple_commands
from hmppbuild.driver.compile_db.steps import commands_of, read_steps
from tests.workspace import Workspace

BUILD = Path("/build")


@settings(derandomize=True)
@given(st.lists(st.text(), min_size=1))
def test_quoted_words_come_back(words):
    assert simple_commands(f": && {shlex.join(words)}; :") == [[":"], words, [":"]]


def test_cmakes_quoting():
    assert simple_commands(r'cc -I"a \$b" -DS=\"x\" "c\d"') == [["cc", "-Ia $b", '-DS="x"', "c\\d"]]


def test_a_preprocessed_copy_leads_back_to_the_users_file():
    line = "cd sub && f95 -cpp -DX -E /s/a.F -o a-pp.f && f95 -fpreprocessed -c a-pp.f -o a.o"
    [compile] = read_steps(commands_of(line, BUILD)).compiles
    assert (compile.source, compile.output) == (Path("/s/a.F"), BUILD / "sub/a.o")
    assert compile.flags == ("-cpp", "-DX")


@pytest.mark.parametrize(
    ("line", "closed"),
    [
        ("cc a.o b.o -o app -lm -pg -Wl,-rpath,/x /usr/lib/libgomp.so", "ab"),
        ("cmake -E rm -f l.a; ar qc l.a b.o; ranlib l.a; cc a.o l.a -o app", "ab"),
        ("ar qc l.a a.o b.o", ""),
        ("cc a.o unread.o -o app; cc b.o -o other", "b"),
        ("ar qc l.a b.o unread.o; cc a.o l.a -o app", ""),
        ("cc a.o b.o -o app; cc -shared b.o -o l.so", "a"),
        ("cc a.o b.o -o app; ld -r b.o -o all.o", "a"),
        ("ar qc libl.a b.o; cc a.o libl.a -o app; cc unread.o -L. -ll -o other", "a"),
        ("ar qc l.a b.o; cc a.o l.a -o app; cc unread.o -Wl,--whole-archive,l.a -o other", "a"),
        ("cc a.o -o app -lblas", ""),
        ("cc a.o b.os -o app", ""),
        ("cc a.o /opt/libblas.so -o app", ""),
        ("cc a.o main.cpp -o app", ""),
        ("cc a.o -o app -rdynamic", ""),
        ("cc a.o -o app -Wl,-E", ""),
        ("cc a.o -o app -Xlinker --export-dynamic", ""),
        ("cc a.o -o app -Wl,--wrap=solve", ""),
        ("cc a.o -o app -Wl,-O1,-z,now,--as-needed -Xlinker -rpath -Xlinker /dynamic -s", "a"),
        ("cc a.o -o app -Wl,--dependency-file=link.d -Wl,-rpath=/x -static-libgcc", "a"),
        ("cc a.o -o app -Wl,@more-objects", ""),
        ("cc a.o -o app -Wl,-rpath,/x,script.ld", ""),
        ("cc a.o -o app -Wl,--library=blas", ""),
        ("cc a.o -o app -Xlinker -lblas", ""),
        ("cc a.o -o app -Wl,-Bshareable", ""),
        ("cc a.o -o app -Wl,-e,solve", ""),
        ("cc a.o -o app -specs=more.specs", ""),
        ("cc a.o -o all.o -nostdlib -Wl,--relocatable", ""),
        ("cc a.o /usr/src/app/rt.o -o app", ""),
        ("cc a.o /usr/local/src/app/libm.a -o app", ""),
        ("cc a.o b.o -o app; ar qc for-others.a b.o", "a"),
        ("cc -r b.c unread.o -o b.o; cc a.o b.o -o app", ""),
    ],
)
def test_an_object_is_closed_only_if_nothing_unseen_can_call_it(line, closed):
    steps = read_steps(commands_of(line, BUILD))
    links = without_archives(steps.links, steps.archives)
    found = closed_objects(links, analysed={BUILD / "a.o", BUILD / "b.o"})
    assert found == {BUILD / f"{name}.o" for name in closed}


@pytest.mark.parametrize(
    ("files", "closed"),
    [
        (["libk.a"], True),
        (["libk.a", "libk.so"], False),
        (["libk.a", "sub/libk.a"], False),
        ([], False),
    ],
)
def test_a_library_by_name_is_ours_only_if_nothing_else_answers_to_it(tmp_path, files, closed):
    Workspace(tmp_path).write(dict.fromkeys(files, ""))
    steps = read_steps(commands_of("ar rc libk.a b.o; cc a.o -Lsub -L. -lk -o app", tmp_path))
    objects = {tmp_path / "a.o", tmp_path / "b.o"}
    found = closed_objects(without_archives(steps.links, steps.archives), objects)
    assert found == (objects if closed else set())


def test_a_library_of_the_users_is_not_the_runtime_whose_name_it_has(tmp_path):
    Workspace(tmp_path).write({"librt.so": ""})
    links = read_steps(commands_of("cc a.o -L. -lrt -o app", tmp_path)).links
    assert closed_objects(links, {tmp_path / "a.o"}) == set()


@pytest.mark.parametrize(
    "line",
    [
        "gcc -o a.p/all.h.gch -c ../all.h; gcc -Ia.p -include all.h -c a.c",
        "clang -o a.p/all.h.pch -c ../all.h; clang -Ia.p -include-pch a.p/all.h.pch -c a.c",
    ],
)
def test_a_precompiled_header_leads_back_to_its_text(line):
    [compile] = read_steps(commands_of(line, BUILD)).compiles
    assert compile.flags == ("-Ia.p", "-include", "/all.h")
