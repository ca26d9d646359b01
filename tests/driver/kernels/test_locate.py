import re
import subprocess
from pathlib import Path

import pytest

from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.driver.report import make_report
from hmppbuild.profile.gpu.model import MeasuredKernel
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import save_run
from tests.report.samples import gpu_run

pytestmark = pytest.mark.needs("gcc", "gfortran", "clang", "c++filt")
SOURCES = Path(__file__).with_name("sources")
MARKS = {
    name: (str(path.relative_to(SOURCES)), number)
    for path in sorted(SOURCES.rglob("*.*"))
    for number, line in enumerate(path.read_text().splitlines(), 1)
    for names in re.findall(r" => (.*?)(?: \*/)?$", line)
    for name in names.split()
}
PRINTED = {
    "void tile<float, (int)4>(T1 *)": "tile",
    "void tile<std::pair<int, fl...": "tile",
    "<unnamed>::hidden()": "_ZN12_GLOBAL__N_16hiddenEv",
    "unnamed>::hidden()": "_ZN12_GLOBAL__N_16hiddenEv",
    "deep::mix(int)": "_ZN5ocean4deep3mixEi",
    "scale(const double *, unsigned int)": "_Z5scalePKdj",
    "void __hmpp_codelet__codelet_loop0_<64u, 4u>(_coord, int)": "hmpp_codelet__codelet_loop0_",
}
UNTIED = [
    *("scale", "mix", "name", "scale(int*, int)", "cub::mix(int)", "void mix<int>(int)"),
    *("sweep_6_gpu(float*, int)", "_Z11sweep_6_gpuPfi"),
    *("plain(double*, int)", "twice$_omp_fn$0", "absent_6_gpu", "my_sweep_6_gpu", "sweep"),
    *("__omp_offloading_1_2__ZN4grid5clearEiPf_l4", "__omp_offloading_1_2__QMcoldPrelax_l8"),
]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The regions that GCC and Clang make of the sources, with the lines of their directives."""
    folder = tmp_path_factory.mktemp("objects")
    flags = ("-g", "-c", "-fopenmp", "-fopenacc", "-o", folder / "a.o")
    regions = {}
    for compiler in (
        ["gcc", SOURCES / "regions.c"],
        ["gfortran", f"-J{folder}", SOURCES / "regions.f90"],
    ):
        run(*compiler, *flags)
        symbols = run("nm", "-l", folder / "a.o")
        regions |= dict(re.findall(r"(\S+\._omp_fn\.\d+)\t.*:(\d+)", symbols))
    offload = ("-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-emit-llvm", "-o", "-")
    code = run("clang", "-cc1", *offload, SOURCES / "regions.c")
    return regions | dict(re.findall(r"(__omp_offloading_\w+_l(\d+))\b", code))


@pytest.fixture(scope="module")
def kernels(tmp_path_factory, compiled):
    folder = ReportFolder(tmp_path_factory.mktemp("report"))
    names = {*MARKS, *PRINTED, *UNTIED, *compiled}
    save_run(folder, gpu_run(*(MeasuredKernel(name, 1) for name in names)))
    project = loose_project(folder, [SOURCES], [f"-I{SOURCES / 'include'}"])
    return {kernel.symbol: kernel for kernel in make_report(project, folder).report.gpu.kernels}


def places(kernels, names):
    return {name: (kernels[name].file, kernels[name].line) for name in names}


def test_each_scheme_leads_to_its_marked_line(kernels):
    assert len(MARKS) > 50
    assert places(kernels, MARKS) == MARKS


def test_profilers_spell_one_kernel_in_many_ways(kernels):
    assert places(kernels, PRINTED) == {name: MARKS[same] for name, same in PRINTED.items()}


def test_a_name_that_fits_none_or_several_leads_nowhere(kernels):
    assert places(kernels, UNTIED) == dict.fromkeys(UNTIED, (None, None))


def test_the_real_compilers_regions_lead_to_the_statement_below_them(kernels, compiled):
    def below(name):
        return kernels[name].line - int(compiled[name])

    gcc = {"sweep._omp_fn.1": 4, "sweep._omp_fn.3": 3, "sweep._omp_fn.5": 0}
    gcc |= {"__heat_MOD_relax._omp_fn.2": 1, "axpy_._omp_fn.0": 1, "MAIN__._omp_fn.0": 1}
    assert {name: below(name) for name in gcc} == gcc
    clang = [name for name in compiled if name.startswith("__omp_offloading")]
    assert sorted(kernels[name].line for name in clang) == [10, 16, 18, 33]
    assert all(kernels[name].function for name in compiled)


def test_names_are_demangled_and_only_a_loop_has_an_end(kernels):
    assert kernels["_Z5scalePfi"].name == "scale(float*, int)"
    ends = [kernels[f"sweep$_omp_fn${number}"].loop_end for number in (0, 1, 5)]
    assert ends == [None, 11, None]
