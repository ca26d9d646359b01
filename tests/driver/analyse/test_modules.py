from pathlib import Path

from hmppbuild.driver.analyse.modules import ModuleIndex
from hmppbuild.driver.analyse.refresh import PinnedUnit
from hmppbuild.driver.compile_db.links import Link
from hmppbuild.language import Language
from hmppbuild.store.compiles import Compile
from hmppbuild.store.fragments import Summary


def unit(name, defines="", uses="", flags=""):
    source, output = Path(f"/s/{name}.f90"), Path(f"/b/{name}.o")
    compile = Compile(source, output, Language.FORTRAN, Path("/b"), "f95", tuple(flags.split()))
    return PinnedUnit(compile, Summary(defines=tuple(defines), uses=tuple(uses)), digest=name)


def needs(user, *others, links=()):
    found = ModuleIndex([user, *others], links).needed_by(user)
    return {name: definer.digest for name, definer in found.items()}


def test_modules_are_followed_through_other_modules_and_round_a_cycle():
    others = unit("one", "a", uses="b"), unit("two", "b", uses="az"), unit("three", "c")
    assert needs(unit("main", uses="a"), *others) == {"a": "one", "b": "two"}


def test_a_name_with_two_definitions_is_absent():
    assert needs(unit("main", uses="a"), unit("one", "a"), unit("two", "a")) == {}


def test_the_module_folder_decides():
    others = unit("one", "a", flags="-Jx"), unit("two", "a", flags="-J y")
    assert needs(unit("main", uses="a", flags="-I/b/y"), *others) == {"a": "two"}


def test_the_link_decides():
    link = Link((Path("/b/main.o"), Path("/b/one.o")), (), sealed=True)
    others = unit("one", "a"), unit("two", "a")
    assert needs(unit("main", uses="a"), *others, links=[link]) == {"a": "one"}


def test_a_name_that_two_modules_resolve_differently_is_absent():
    others = [
        unit("left", "b", uses="a", flags="-Ix"),
        unit("one", "a", flags="-Jx"),
        unit("two", "a", flags="-Jy"),
    ]
    assert needs(unit("main", uses="ab", flags="-Iy"), *others) == {"b": "left"}
