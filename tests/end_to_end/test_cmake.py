import shutil

import pytest

import hmppbuild
from hmppbuild.driver.compile_db.built import built_project
from hmppbuild.driver.compile_db.links import closed_objects
from hmppbuild.store.folder import ReportFolder
from tests.end_to_end.projects import MAIN, cache_hits, example, hottest
from tests.workspace import Workspace, fortran_shift, shift, sizes, statuses, verdicts

pytestmark = pytest.mark.needs("gcc", "cmake", "ninja", "make")
generators = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])

FOLDER = hmppbuild.integration_path("cmake")
HOOK = f"-DCMAKE_PROJECT_INCLUDE={FOLDER}/HMPP.cmake"
PROJECT = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.0...3.5)
project(outer C)
add_subdirectory(lib)
add_executable(app main.c)
target_link_libraries(app kernels)
add_executable(broken EXCLUDE_FROM_ALL broken.c)
add_subdirectory(extra EXCLUDE_FROM_ALL)
""",
    "lib/CMakeLists.txt": """\
project(inner C)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kernels ${sources})
target_compile_definitions(kernels PRIVATE "ZERO=(1 - 1)")
""",
    "extra/CMakeLists.txt": "add_executable(extra ../broken.c)\n",
    "main.c": MAIN,
    "broken.c": "#error not part of the default build\n",
    "lib/hot.c": '#include "d.h"\n' + shift("hot", "D"),
    "lib/d.h": "#define D ZERO\n",
    "lib/old.c": shift("old", 1),
}


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path / "my é 'project' $x").write(PROJECT)


def configure(work, generator, *options, **more):
    return work.run("cmake", "-S", ".", "-B", "build dir", "-G", generator, *options, **more)


def build(work, *options, **more):
    return work.run("cmake", "--build", "build dir", *options, **more)


def document(work):
    return work.document("build dir/__hmpp_report")


def hook_report(work):
    build(work, "--target", "hmpp-report")
    return document(work)


@generators
def test_an_unedited_project_gets_a_profile_and_follows_edits(work, generator):
    configure(work, generator, HOOK, "-DHMPP_RUN=app;two words;$HOME 'q';--")
    first = hook_report(work)
    assert first["root"] == str(work.path)
    assert statuses(first) == dict.fromkeys(["lib/hot.c", "lib/old.c", "main.c"], "analysed")
    assert verdicts(first)["hot"] == "parallel"
    assert hottest(first) == "hot"
    assert (work / "build dir/arguments").read_text() == "[two words][$HOME 'q'][--]"

    work.write({"lib/d.h": "#define D 1\n", "lib/new.c": shift("new", 0)})
    (work / "lib/old.c").unlink()
    configure(work, generator)
    second = hook_report(work)
    assert list(statuses(second)) == ["lib/hot.c", "lib/new.c", "main.c"]
    assert verdicts(second)["hot"] == "serial"

    moved = Workspace(work.path.rename(work.path.with_name("moved")))
    moved.run("hmppbuild", "report", cwd="build dir")
    assert document(moved)["root"] == str(moved.path)
    assert all(document(moved)[key] == second[key] for key in ("files", "loops", "plan"))


@generators
def test_the_launcher_alone_reports_objects_that_it_never_saw(work, generator):
    def report():
        work.run("hmppbuild", "report", "-o", "build dir/__hmpp_report")
        return statuses(document(work))

    configure(work, generator)
    build(work)
    configure(work, generator, "-DCMAKE_C_COMPILER_LAUNCHER=hmpp-launcher")
    (work / "main.c").touch()
    build(work)
    assert report() == dict.fromkeys(["lib/hot.c", "lib/old.c", "main.c"], "analysed")

    # The source stays, and so does its object. Only the build system knows that it has left.
    listed = PROJECT["lib/CMakeLists.txt"].replace("${sources}", "hot.c")
    work.write({"lib/CMakeLists.txt": listed})
    build(work)
    assert list(report()) == ["lib/hot.c", "main.c"]
    shutil.rmtree(work / "build dir/__hmpp_report")
    assert list(report()) == ["lib/hot.c", "main.c"]


@generators
def test_the_list_agrees_with_the_launcher_and_tells_what_is_closed(work, generator):
    extra = "add_library(plugin SHARED lib/old.c)\n"
    text = PROJECT["CMakeLists.txt"].replace("3.0...3.5", "3.19")
    work.write({"CMakeLists.txt": text + extra})
    configure(work, generator, "-DCMAKE_C_COMPILER_LAUNCHER=hmpp-launcher;--defer")
    build(work)
    project = built_project(ReportFolder(work / "build dir/__hmpp_report"))
    assert set(project.compiles) == set(project.store.recorded().compiles)
    outputs = {compile.output for compile in project.compiles}
    [exposed] = outputs - closed_objects(project.links, outputs)
    assert "plugin.dir" in exposed.parts


def test_a_launcher_that_was_set_is_kept(work):
    work.write({"logger": '#!/bin/sh\necho "$*" >> "${0%/*}/log"\nexec "$@"\n'})
    configure(work, "Ninja", HOOK, f"-DCMAKE_C_COMPILER_LAUNCHER={work / 'logger'}")
    assert verdicts(hook_report(work))["hot"] == "parallel"
    log = (work / "log").read_text()
    assert len(log.splitlines()) == 3
    assert "-pg" not in log


@pytest.mark.needs("ccache")
def test_a_cache_in_the_compile_rule_keeps_working(work, tmp_path):
    rule = "set_property(DIRECTORY PROPERTY RULE_LAUNCH_COMPILE ccache)\nadd_subdirectory(lib)"
    work.write({"CMakeLists.txt": PROJECT["CMakeLists.txt"].replace("add_subdirectory(lib)", rule)})
    env = {"CCACHE_DIR": str(tmp_path / "cache")}
    configure(work, "Ninja", HOOK)
    assert "hmpp-launcher" not in build(work, "--verbose", env=env).stdout
    assert verdicts(hook_report(work))["hot"] == "parallel"


@pytest.mark.needs("ccache")
def test_hits_of_a_cache_that_was_the_launcher(work, tmp_path, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "cache"))
    configure(work, "Unix Makefiles", HOOK, "-DCMAKE_C_COMPILER_LAUNCHER=ccache")
    build(work)
    build(work, "--target", "clean")
    shutil.rmtree(work / "build dir/__hmpp_report")
    assert list(statuses(hook_report(work))) == ["lib/hot.c", "lib/old.c", "main.c"]
    assert cache_hits(work) == 3


def test_a_unity_build_in_two_configurations_lists_the_users_files(work):
    configure(work, "Ninja Multi-Config", HOOK, "-DCMAKE_UNITY_BUILD=ON", "-DHMPP_RUN=app")
    build(work, "--config", "Debug")
    build(work, "--config", "Release", "--target", "hmpp-report")
    assert list(statuses(document(work))) == ["lib/hot.c", "lib/old.c", "main.c"]
    assert [loop["function"] for loop in document(work)["loops"]].count("hot") == 1
    assert document(work)["runs"][0]["command"] == [str(work / "build dir/Release/app")]


@pytest.mark.needs("g++", "clang", "gfortran")
@pytest.mark.parametrize(("generator", "compiler"), [("Ninja", "gcc"), ("Unix Makefiles", "clang")])
def test_one_target_of_three_languages_with_a_precompiled_header(tmp_path, generator, compiler):
    lists = """\
cmake_minimum_required(VERSION 3.19)
project(three C CXX Fortran)
add_executable(app main.c hot.cpp uses.c sizes.f90 shift.f90)
target_precompile_headers(app PRIVATE "$<$<COMPILE_LANGUAGE:C>:${CMAKE_SOURCE_DIR}/all.h>")
"""
    work = Workspace(tmp_path / "my é project")
    work.write({"CMakeLists.txt": lists, "main.c": MAIN, "all.h": "#define BACK 0\n"})
    work.write({"hot.cpp": 'extern "C" ' + shift("hot", 1), "uses.c": shift("uses", "BACK")})
    work.write({"sizes.f90": sizes(1), "shift.f90": fortran_shift()})
    configure(work, generator, HOOK, "-DHMPP_RUN=app", f"-DCMAKE_C_COMPILER={compiler}")
    found = hook_report(work)
    analysed = dict.fromkeys(["main.c", "shift.f90", "sizes.f90", "uses.c"], "analysed")
    assert statuses(found) == analysed | {"hot.cpp": "skipped"}
    assert (verdicts(found)["uses"], verdicts(found)["shift"]) == ("parallel", "serial")
    assert hottest(found) == "hot"


@pytest.mark.needs("gfortran")
def test_the_fortran_example(tmp_path):
    work = example("fortran", tmp_path / "plate")
    configure(work, "Ninja", HOOK, "-DHMPP_RUN=plate")
    found = hook_report(work)
    assert list(statuses(found).values()) == ["analysed"] * 5
    assert {"parallel", "serial"} <= {loop["verdict"] for loop in found["loops"]}
    assert found["plan"][0]["share"] > 0


def test_find_package_with_every_keyword(work):
    call = """\
find_package(HMPP REQUIRED)
hmpp_add_report(RUN app "a;b" TARGETS app TOOLS wizard gprof
                OUTPUT_DIRECTORY ../out WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/lib")
add_library(other other.c)
"""
    work.write({"CMakeLists.txt": PROJECT["CMakeLists.txt"] + call, "other.c": shift("other", 0)})
    configure(work, "Unix Makefiles", f"-DHMPP_DIR={FOLDER}")
    build(work)
    build(work, "--target", "hmpp-report")
    assert list(statuses(work.document("out"))) == ["lib/hot.c", "lib/old.c", "main.c"]
    assert hottest(work.document("out")) == "hot"
    assert (work / "lib/arguments").read_text() == "[a;b]"


@pytest.mark.needs("clang")
def test_a_shared_library_links_under_clang_with_warnings_as_errors(work):
    options = ("-DBUILD_SHARED_LIBS=ON", "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_FLAGS=-Werror")
    configure(work, "Ninja", HOOK, "-DHMPP_TOOLS=wizard,gprof", *options)
    build(work)
    assert b"mcount" in (work / "build dir/lib/libkernels.so").read_bytes()


def test_a_tool_that_does_not_exist_stops_the_configuration(work):
    result = configure(work, "Ninja", HOOK, "-DHMPP_TOOLS=wizard,stack", status=1)
    assert "no tool 'stack'" in result.stderr


@generators
@pytest.mark.needs("gfortran")
def test_fortran_with_modules_and_macros(tmp_path, generator):
    lists = """\
cmake_minimum_required(VERSION 3.10)
project(two Fortran)
foreach(distance 0 1)
  add_executable(app${distance} main.f sizes.F90 shift${distance}.f90)
  target_compile_definitions(app${distance} PRIVATE DISTANCE=${distance})
  set_property(TARGET app${distance} PROPERTY Fortran_MODULE_DIRECTORY mod${distance})
endforeach()
"""
    main = """\
      PROGRAM MAIN
      REAL A(100000), T
      A = 0
   10 CALL SHIFT(A, 100000)
      CALL CPU_TIME(T)
      IF (T .LT. 0.2) GOTO 10
      END
"""
    work = Workspace(tmp_path / "my project")
    work.write({"CMakeLists.txt": lists, "main.f": main, "sizes.F90": sizes("DISTANCE")})
    work.write({"shift0.f90": fortran_shift(), "shift1.f90": fortran_shift()})
    configure(work, generator, HOOK, "-DHMPP_RUN=app0")
    found = hook_report(work)
    names = ["main.f", "shift0.f90", "shift1.f90", "sizes.F90"]
    assert statuses(found) == dict.fromkeys(names, "analysed")
    loops = {loop["file"]: loop["verdict"] for loop in found["loops"]}
    assert (loops["shift0.f90"], loops["shift1.f90"]) == ("parallel", "serial")
    assert hottest(found) == "shift"
