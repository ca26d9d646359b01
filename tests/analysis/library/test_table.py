"""The library table, checked against the prototypes in the libraries' own headers."""

import re
import subprocess

import pytest

from hmppbuild.analysis.ipa.library import (
    Behaviour,
    BufferDirection,
    TransferPhase,
    library_function,
)
from hmppbuild.analysis.ipa.library.mpi_datatypes import size_by_handle

PROTOTYPE = re.compile(r"\b(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)\s*(?:;|__attribute__|__asm__)")
HANDLE = re.compile(r"\b(FILE|DIR)\b|\(")


def prototypes(compiler, *headers):
    """The parameters of each function that is both in the headers and in the table."""
    source = "".join(f"#include <{header}>\n" for header in headers)
    command = [compiler, "-E", "-P", "-xc", "/dev/stdin"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return {
        name: [] if parameters.strip() == "void" else re.split(r",(?![^()]*\))", parameters)
        for name, parameters in PROTOTYPE.findall(text)
        if library_function(name)
    }


def missed_accesses(declared):
    """The pointers to data that the table does not read, or not write though they are not const."""
    for name, parameters in declared.items():
        known = library_function(name)
        for position, text in enumerate(parameters):
            is_data = ("*" in text or "[" in text) and not HANDLE.search(text)
            if not is_data or position in (known.registers, *known.keeps):
                continue
            if not (known.reads_through if "const" in text else known.writes_through)(position):
                yield name, position


@pytest.fixture(scope="module")
def mpi():
    return prototypes("mpicc", "mpi.h")


@pytest.mark.needs("gcc")
def test_the_c_library_is_as_declared():
    headers = "stdio.h stdlib.h string.h strings.h math.h time.h unistd.h sys/stat.h omp.h"
    declared = prototypes("gcc", *headers.split())
    assert len(declared) > 150
    assert list(missed_accesses(declared)) == []


@pytest.mark.needs("mpicc")
def test_mpi_is_as_declared(mpi):
    assert len(mpi) > 300
    assert list(missed_accesses(mpi)) == []


@pytest.mark.needs("mpicc")
def test_counts_datatypes_and_requests_are_where_mpi_has_them(mpi):
    for name, parameters in mpi.items():
        transfer = library_function(name).transfer
        for buffer in transfer.buffers if transfer else ():
            assert "void *" in parameters[buffer.position], name
            assert buffer.count is None or re.search(r"int \w*count", parameters[buffer.count]), (
                name
            )
            assert buffer.datatype is None or "MPI_Datatype" in parameters[buffer.datatype], name
        requests = [at for at, text in enumerate(parameters) if "MPI_Request" in text]
        assert not transfer or transfer.request == next(iter(requests), None), name


@pytest.mark.needs("mpicc")
def test_fortrans_error_code_follows_the_c_parameters(mpi):
    for name, parameters in mpi.items():
        if not re.search("c2f|f2c|Wti", name):
            assert library_function(f"{name.lower()}_").writes_through(len(parameters)), name


@pytest.mark.parametrize(
    "key", ["MPI_Irecv", "PMPI_Irecv", "MPI_Irecv_c", "mpi_irecv_", "mpi_irecv"]
)
def test_a_posted_receive_keeps_its_buffer(key):
    known = library_function(key)
    (buffer,) = known.transfer.buffers
    assert (known.transfer.phase, known.transfer.request) == (TransferPhase.POST, 6)
    assert (buffer.direction, known.keeps) == (BufferDirection.RECEIVE, (0,))
    assert not known.parameter(0).fills


@pytest.mark.parametrize(
    ("key", "count", "written"),
    [
        ("dgemm_", 13, [11]),
        ("cblas_dgemm", 14, [12]),
        ("cblas_daxpy", 6, [4]),
        ("dgesv_", 8, [2, 4, 5, 7]),
        ("fftw_plan_dft_2d", 6, [2, 3]),
        ("dfftw_plan_dft_2d_", 7, [0, 3, 4]),
        ("nf90mpi_put_var_", 5, []),
        ("H5Dwrite", 6, []),
        ("h5dread_f_", 5, [2, 3, 4]),
    ],
)
def test_written_arguments(key, count, written):
    assert [n for n in range(count) if library_function(key).writes_through(n)] == written


@pytest.mark.parametrize(
    "key", ["", "mpi_exchange_", "MPI_Halo", "nc_update", "time_", "H5Literate"]
)
def test_a_name_that_only_looks_like_a_librarys_is_unknown(key):
    assert library_function(key) is None


def test_aborting_stops_in_both_languages():
    assert {library_function(k).behaviour for k in ("MPI_Abort", "mpi_abort_")} == {Behaviour.STOPS}


def test_datatype_handles():
    mpich_double, mpich_derived, open_mpi_double = 0x4C00080B, 0x8C000000, 17
    assert size_by_handle(mpich_double, None) == size_by_handle(open_mpi_double, 8) == 8
    assert size_by_handle(mpich_derived, 8) is size_by_handle(open_mpi_double, 4) is None
