import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.errors import UserError
from hmppbuild.language import Language
from hmppbuild.launcher import response
from hmppbuild.launcher.compilers import driver_of, find_compiler
from hmppbuild.launcher.flags import TABLE, read_arguments
from hmppbuild.launcher.fortran_flags import fortran_options, needs_preprocessing
from hmppbuild.launcher.instrument import instrumented
from hmppbuild.launcher.invocation import read_invocation
from hmppbuild.store.tools import Tool

HERE = Path("/project")
NAMES = [name for _, _, names in TABLE for name in names.split()]


def read(line, directory=HERE, environment=None):
    return read_invocation(line.split(), directory, environment or {})


def test_no_flag_is_listed_twice():
    assert len(NAMES) == len(set(NAMES))


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*NAMES, "a.c", "b.f90", "x.o", "-", "", "-Wp,-MD", "-DX=a b"])))
def test_any_command_line_is_read_and_no_word_is_lost(words):
    assert [word for argument in read_arguments(words) for word in argument.words] == words
    read_invocation(["gcc", *words], HERE, {})


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("/usr/bin/cc", Language.C),
        ("aarch64-linux-gnu-gcc-12", Language.C),
        ("clang-14", Language.C),
        ("mpicc.openmpi", Language.C),
        ("x86_64-conda-linux-gnu-gfortran", Language.FORTRAN),
        ("mpif90", Language.FORTRAN),
        ("flang-new-17", Language.FORTRAN),
        ("g++-12", Language.CXX),
        ("nvcc", Language.CUDA),
        ("gcc-ar", None),
        ("clang-tidy", None),
        ("distcc", None),
        ("ccache", None),
    ],
)
def test_compilers_are_known_by_name(name, language):
    assert driver_of(name) is language


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("gcc -c a.c", 0),
        ("ccache distcc gcc -c a.c", 2),
        ("env CC=/bin/gcc clang -c a.c", 2),
        ("wrapper --source=a.c -- cc -c a.c", 3),
        ("tcc -o gcc a.c", None),
        ("cp a.c cc", None),
    ],
)
def test_the_compiler_is_found_behind_wrappers(line, place):
    assert find_compiler(line.split()) == place


@pytest.mark.parametrize(
    ("line", "units"),
    [
        ("gcc -c src/a.c", [("src/a.c", "a.o", "c")]),
        ("gcc -c a.c -oobj/x.o", [("a.c", "obj/x.o", "c")]),
        ("gcc -S a.c", [("a.c", "a.s", "c")]),
        ("gcc -c a.c b.F90 c.s", [("a.c", "a.o", "c"), ("b.F90", "b.o", "fortran")]),
        ("gcc a.c x.o k.cu -lm -o app", [("a.c", "app", "c"), ("k.cu", "app", "cuda")]),
        ("gcc -c -x c a.txt -x none b.txt", [("a.txt", "a.o", "c")]),
        ("gcc a.c a.h -o app", [("a.c", "app", "c")]),
        ("g++ -c a.c", [("a.c", "a.o", "c++")]),
        ("gcc -c -include b.c -MT c.c a.c", [("a.c", "a.o", "c")]),
        ("clang -c -Xclang -E -Xlinker -M a.c", [("a.c", "a.o", "c")]),
        ("gcc x.o -u start -o app", []),
        ("icx -xSAPPHIRERAPIDS -V -c a.c", [("a.c", "a.o", "c")]),
        ("ifx -u -c a.f90", [("a.f90", "a.o", "fortran")]),
        ("nvfortran -c -u a.f90 -module mods", [("a.f90", "a.o", "fortran")]),
    ],
)
def test_units_are_keyed_by_their_output(line, units):
    found = [(c.source, c.output, c.language.value) for c in read(line).compiles]
    assert found == [(HERE / source, HERE / output, kind) for source, output, kind in units]


@pytest.mark.parametrize(
    "line",
    [
        "gcc --version",
        "gcc -v",
        "gcc -print-file-name=libm.a",
        "gcc -M a.c",
        "gcc -fsyntax-only a.c",
        "gcc -x c -c -",
        "gcc -x c -c /dev/stdin",
        "gcc -c a.c -o /dev/null",
        "gcc -c a.c -o",
        "gcc -c a.h",
        "gcc -x c-header -c cmake_pch.h.c",
        "gcc -c conftest.c",
        "gcc -c CMakeFiles/CMakeScratch/TryCompile-1/src.c",
        "gcc -c build/meson-private/sanity.c",
        "gcc -c .sconf_temp/conftest_1.c",
        "gcc -c a.c @unreadable",
        "cp a.c b.c",
    ],
)
def test_queries_and_probes_are_no_units(line):
    assert read(line) is None


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("-O2 -DX -I inc -std=c99 -fopenmp -march=native", None),
        ("-Xclang -fno-pch-timestamp --sysroot=/x -isystem /y", None),
        ("-real-size 64 -check all,noshape -xHost", None),
        ("-qopt-report=3 -Rpass=inline", ""),
        ("-MD -MT a.o -MF a.d -MMD -MP -MFb.d -save-temps=obj -g3 -P -Wall -pg", ""),
        ("-Wp,-MD,a.d,-DX -Xpreprocessor -MF -Xpreprocessor b.d", "-Xpreprocessor -DX"),
        ("-lm -L lib -Wl,-z,now -Xlinker -E -shared", ""),
    ],
)
def test_only_flags_that_bear_on_the_meaning_are_kept(flags, kept):
    [compile] = read(f"gcc -c a.c {flags}").compiles
    assert " ".join(compile.flags) == (flags if kept is None else kept)


def test_only_variables_that_steer_the_compile_are_kept():
    [compile] = read("gcc -c a.c", environment={"CPATH": "/inc", "TOKEN": "secret"}).compiles
    assert compile.environment == (("CPATH", "/inc"),)


def test_response_files_are_expanded_to_any_depth(tmp_path):
    (tmp_path / "outer").write_text("-DA\n@inner")
    (tmp_path / "inner").write_text("-c 'a b.c'")
    (tmp_path / "loop").write_text("@loop")
    for line in ("gcc @outer", "nvcc --options-file outer"):
        [compile] = read(line, tmp_path).compiles
        assert (compile.source.name, compile.flags) == ("a b.c", ("-DA",))
    assert read("gcc -c a.c @loop", tmp_path) is None


@pytest.mark.needs("gcc")
@pytest.mark.parametrize(
    "text", [r"-DX=a\ b", r"'-DX=a\\b'", r'-DX="\"q r\""', "-DX='1'\"2\"3\r\n"]
)
def test_response_files_are_split_as_gcc_splits_them(text, tmp_path):
    (tmp_path / "flags").write_text(text)

    def expansion(*flags):
        command = ["gcc", "-E", "-P", *flags, "-"]
        return subprocess.run(command, input=b"X", cwd=tmp_path, capture_output=True, check=True)

    assert expansion(*response.split(text)).stdout == expansion("@flags").stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gcc -c a.c", "gcc -c a.c -pg -g"),
        ("gcc -g3 -pg -c a.c", "gcc -g3 -pg -c a.c"),
        ("gcc -g -g0 -c a.c", "gcc -g -g0 -c a.c -pg -g"),
        ("gcc -s a.o -o app", "gcc a.o -o app -pg"),
    ],
)
def test_gprof_adds_what_is_missing(line, expected):
    assert " ".join(instrumented(line.split(), read(line), {Tool.GPROF})) == expected


@pytest.mark.parametrize(
    ("words", "preprocessed", "expected"),
    [
        ("a.f", False, {"fixed_form": True, "line_length": None}),
        ("a.F90", True, {"fixed_form": False}),
        ("a.F -nocpp -ffree-form", False, {"fixed_form": False}),
        ("a.f -cpp -ffixed-line-length-132", True, {"line_length": 132}),
        ("a.f -ffixed-line-length-none", False, {"line_length": 0}),
        ("-x f77-cpp-input a.src", True, {"fixed_form": True}),
        ("a.f90 -fdefault-real-8", False, {"default_real": 8, "default_double": 16}),
        ("a.f90 -fopenmp -fno-automatic", False, {"openmp": True, "static_locals": True}),
        ("a.f -extend-source 80", False, {"line_length": 80}),
        ("a.f -extend-source -O2", False, {"line_length": 132}),
        ("a.f -Mextend -noextend-source", False, {"line_length": None}),
        ("a.f -nofixed -fpp", True, {"fixed_form": False}),
        ("a.f -Mfreeform -Mpreprocess -mp=gpu", True, {"fixed_form": False, "openmp": True}),
        ("a.f -i8 -integer-size 16 -r8", False, {"default_integer": 2, "default_real": 8}),
        ("a.f -real-size 128 -double-size 64", False, {"default_real": 16, "default_double": 16}),
        ("a.f -assume byterecl,nounderscore", False, {"underscoring": False}),
        ("a.f90 -I inc -Jmod", False, {"include_dirs": ("inc", "mod")}),
    ],
)
def test_fortran_flags(words, preprocessed, expected):
    [compile] = read(f"gfortran -c {words}").compiles
    options = fortran_options(compile)
    assert needs_preprocessing(compile) == preprocessed
    assert {name: getattr(options, name) for name in expected} == expected


@pytest.mark.parametrize(("name", "code"), [("ifx", True), ("mpiifort", True), ("mpifort", False)])
def test_only_intel_takes_dd_for_debug_lines(name, code):
    [compile] = read(f"{name} -c a.f -DD").compiles
    assert fortran_options(compile).d_lines == code


def test_fortran_whose_arguments_may_overlap_is_not_analysed():
    [compile] = read("ifx -c a.f90 -assume bscc,dummy_aliases").compiles
    with pytest.raises(UserError, match="lets arguments overlap"):
        fortran_options(compile)


@pytest.mark.parametrize("tool", [Tool.SAMPLER, Tool.HEAP])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gcc -O2 -fomit-frame-pointer -c a.c", "gcc -O2 -fomit-frame-pointer -c a.c -g"),
        ("gcc -g3 -c a.c", "gcc -g3 -c a.c"),
        ("gcc -shared -s a.o -o a.so", "gcc -shared a.o -o a.so"),
    ],
)
def test_the_other_profilers_only_need_lines(tool, line, expected):
    assert " ".join(instrumented(line.split(), read(line), {tool})) == expected
    assert instrumented(line.split(), read(line), {Tool.WIZARD}) == line.split()
