import shutil
from pathlib import Path

import pytest

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.model import CopyDirection, Statistic, TimelineEvent, Transfers
from hmppbuild.profile.gpu.readers import parse_profile, read_profile
from tests.profile.gpu import profiles
from tests.profile.gpu.profiles import read, values


@pytest.mark.parametrize("name", profiles.ALL)
def test_every_format_gives_launches_and_time(name):
    profile = read(profiles.ALL[name])
    (kernel,) = profile.kernels
    assert (kernel.launches, kernel.time.total, profile.warnings) == (2, 2000, ())
    if name != "rocprof statistics":
        assert (kernel.time.minimum, kernel.time.maximum) == (799.75, 1200.25)


@pytest.mark.parametrize(
    "name",
    sorted(set(profiles.ALL) - {"nsys summary", "nvprof summary", "rocprof", "rocprof statistics"}),
)
def test_the_grid_is_in_blocks_whatever_the_profiler_counts(name):
    (kernel,) = read(profiles.ALL[name]).kernels
    grid = "grid 113x113=12769 blocks, thread block size of 8x8x1, 817216 threads"
    assert values(kernel)["grid"] == grid


@pytest.mark.parametrize(
    ("name", "size"), [("legacy pairs", 4096), ("nsys trace", 4000), ("nvprof trace", 4096)]
)
def test_traces_give_copies_and_a_timeline(name, size):
    profile = read(profiles.ALL[name])
    assert profile.transfers == (Transfers(CopyDirection.TO_DEVICE, 1, size, 5.5),)
    assert [(e.start_us, e.duration_us) for e in profile.events] == [
        (0, 5.5),
        (20, 1200.25),
        (1490, 799.75),
    ]


def test_raw_statistics():
    (kernel,) = read(profiles.LEGACY_PAIRS).kernels
    counters = {counter.name: counter.values for counter in kernel.counters}
    assert set(counters) == {"gputime", "occupancy", "branch"}
    assert (counters["branch"], counters["branch"].average) == (
        Statistic(2, 10000, 4000, 6000),
        5000,
    )


def test_one_label_with_two_meanings_and_changing_units():
    (kernel,) = read(profiles.NCU_DETAILS).kernels
    totals = {counter.name: (counter.values.total, counter.unit) for counter in kernel.counters}
    assert totals["Memory Throughput"] == (2, "Gbyte/s")
    assert totals["Memory Throughput (%)"] == (151, "%")


def test_the_reports_of_one_nsys_call_are_views_of_the_same_work():
    profile = read(
        "Time (%),Total Time (ns),Num Calls,Avg (ns),Name\n90.0,900,3,300.0,cudaMalloc\n\n"
        + profiles.NSYS_SUMMARY
        + "Time (%),Total Time (ns),Num Calls,Min (ns),Max (ns),Name\n9.0,90,3,1,1,poll\n"
        + "Time (%),Total Time (ns),Count,Operation\n100.0,5500,1,[CUDA memcpy Host-to-Device]\n"
        + "Total (MB),Count,Operation\n0.004,1,[CUDA memcpy HtoD]\n"
        + profiles.NSYS_TRACE
    )
    assert [(k.launches, k.time.total) for k in profile.kernels] == [(2, 2000)]
    assert profile.transfers == (Transfers(CopyDirection.TO_DEVICE, 1, 4000, 5.5),)


def test_the_tables_of_several_processes_add_up_and_host_calls_do_not():
    table = '"Time(%)","Time","Calls","Name"\n9.5%,1.5ms,2,blur(float*, int)\n'
    text = f"==1== Profiling result:\n{table}==1== NVTX result:\n{table}==1== API calls:\n{table}"
    (kernel,) = read(text * 2).kernels
    assert (kernel.name, kernel.launches, kernel.time.total) == ("blur(float*, int)", 4, 3000)


def test_unquoted_commas_in_a_signature():
    (kernel,) = read(profiles.ROCPROF_STATS.replace('"', "")).kernels
    assert (kernel.name, kernel.time.total) == ("blur(float*, int)", 2000)


def test_a_counter_of_several_instances_is_one_measure():
    rows = "".join(f"{n},1,blur,SQ_WAVES,{waves}\n" for n, waves in ((1, 10), (1, 30), (2, 20)))
    (kernel,) = read(f"Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value\n{rows}").kernels
    assert (kernel.launches, kernel.counters[0].values) == (2, Statistic(2, 60, 20, 40))


def test_copies_of_rocprofv3():
    header = "Kind,Direction,Stream_Id,Start_Timestamp,End_Timestamp\n"
    profile = read(f"{header}MEMORY_COPY,MEMORY_COPY_DEVICE_TO_HOST,3,1000,3500\n")
    assert profile.events == (TimelineEvent.of(CopyDirection.TO_HOST, 0, 2.5, "3"),)


def test_only_the_runtimes_memsets_are_no_kernels():
    profile = read("method,gputime\nmemset128,1.500\nmemset_rows,2.500\nmemcpyDtoHasync,1.000\n")
    assert [kernel.name for kernel in profile.kernels] == ["memset_rows"]
    assert [t.direction for t in profile.transfers] == [CopyDirection.TO_HOST, CopyDirection.FILL]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "It is empty"),
        (b"a,b\n1,2\n", "no table of kernels"),
        (b"SQLite format 3\0", "nsys stats"),
        (b"PK\x03\x04", "workbook"),
        (b"==ERROR== ERR_NVGPUCTRPERM - no {permission}\n", "ERR_NVGPUCTRPERM"),
        (b"    Section: Occupancy\n", "--csv"),
        (b"method,gputime\n", "no whole record"),
        (b"Name,Calls,TotalDurationNs\nhipMemcpy,2,900\n", "no whole record"),
        (b"ID,Kernel Name,gpu__time_duration.sum\n0,blur,5\n", "no unit"),
    ],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        parse_profile(data)


def test_a_report_without_ncu_says_how_to_get_at_it(tmp_path, monkeypatch):
    (tmp_path / "report").write_bytes(b"NVR\0\2")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    with pytest.raises(UserError, match=r"`ncu` is not on PATH.*ncu --import FILE --csv"):
        read_profile(tmp_path / "report")


@pytest.mark.gpu
@pytest.mark.needs("ncu")
def test_a_report_is_read_through_ncu_under_any_name(tmp_path):
    home = Path(shutil.which("ncu")).resolve().parent
    if not (report := next(home.glob("extras/**/addConstDouble3.ncu-rep"), None)):
        pytest.skip("this ncu has no sample reports beside it")
    copy = tmp_path / "-50%p of it.dat"
    copy.write_bytes(report.read_bytes())
    (kernel,) = read_profile(copy).kernels
    # Each of 32 threads reads one double of its own 24-byte element.
    assert values(kernel)["load_sectors_per_request"] == 24
    copy.write_bytes(report.read_bytes()[:5000])
    with pytest.raises(UserError, match="ncu could not read it"):
        read_profile(copy)


def test_calls_on_the_host_are_no_kernels():
    columns = "Time (%),Total Time (ns),Instances,Avg (ns),Min (ns),Max (ns)"
    profile = parse_profile(
        f"{columns},Category,Operation\n"
        "90.0,9000,1,9000.0,9000,9000,CUDA_API,cudaMalloc\n"
        "10.0,1000,2,500.0,400,600,CUDA_KERNEL,blur\n\n"
        f"{columns},Source,Name\n"
        "100.0,7000,1,7000.0,7000,7000,collectives,MPI_Allreduce\n".encode()
    )
    assert [(k.name, k.launches, k.time.total) for k in profile.kernels] == [("blur", 2, 1)]
