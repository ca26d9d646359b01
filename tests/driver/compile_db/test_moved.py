"""A build that keeps no list of its units, after its tree has moved."""

import shutil

import pytest

from hmppbuild.driver.compile_db.built import built_project
from hmppbuild.driver.compile_db.links import closed_objects
from hmppbuild.store.folder import ReportFolder
from tests.end_to_end.projects import CALLER, COPY
from tests.workspace import Workspace

pytestmark = pytest.mark.needs("gcc")


def compile(work, *words, cwd="obj"):
    work.run("hmpp-launcher", "--defer", "-o", work / "__hmpp_report", "gcc", *words, cwd=cwd)


@pytest.fixture
def work(tmp_path):
    Workspace(tmp_path).write({"old/outside/x.h": "", "new/keep": ""})
    work = Workspace(tmp_path / "old/tree")
    work.write({"copy.c": COPY, "caller.c": CALLER, "include/y.h": "", "obj/keep": ""})
    includes = [f"-I{work / 'include'}", f"-I{tmp_path}/old/outside"]
    compile(work, *includes, "-c", work / "copy.c", "../caller.c")
    compile(work, "copy.o", "caller.o", "-o", "app")
    return work


def project(work):
    return built_project(ReportFolder(work / "__hmpp_report"))


def move(work, folder, how=shutil.move):
    return Workspace(how(work.path, folder))


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("place", ["new/tree", "old/renamed", "deeper/than/before"])
def test_units_and_links_follow_and_outside_folders_stay(work, tmp_path, how, place):
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    moved = move(work, tmp_path / place, how)
    found = project(moved)
    assert [unit.source for unit in found.compiles] == [moved / "caller.c", moved / "copy.c"]
    assert found.compiles[0].flags == (f"-I{moved / 'include'}", f"-I{tmp_path}/old/outside")
    objects = {moved / "obj/caller.o", moved / "obj/copy.o"}
    assert closed_objects(found.links, objects) == objects


def test_a_copy_does_not_borrow_a_deleted_source_from_the_original(work, tmp_path):
    copy = move(work, tmp_path / "new/tree", shutil.copytree)
    (copy / "caller.c").unlink()
    assert [unit.source for unit in project(copy).compiles] == [copy / "copy.c"]


def test_a_compile_in_the_new_place_wins_until_another_move_leaves_doubt(work, tmp_path):
    moved = move(work, tmp_path / "new/tree")
    compile(moved, "-DNEW", "-c", "../copy.c")
    assert project(moved).compiles[1].flags == ("-DNEW",)
    again = project(move(moved, tmp_path / "third"))
    assert [unit.source.name for unit in again.compiles] == ["caller.c"]
    assert "build again" in again.notices[0]


def test_a_report_folder_that_moves_alone_takes_no_unit_along(work, tmp_path):
    shutil.move(work / "__hmpp_report", tmp_path / "new")
    found = project(Workspace(tmp_path / "new"))
    assert [unit.source for unit in found.compiles] == [work / "caller.c", work / "copy.c"]
