import json

from hmppbuild.analysis.findings import UnitFindings
from hmppbuild.profile.gpu.model import CopyDirection, GpuRun, Transfers
from hmppbuild.report.gpu.assemble import Measurements
from hmppbuild.report.gpu.origin import KernelSource
from tests.report.samples import FILE, advice, document, gpu_run, kernel, loop


def gpu_of(*runs, units=(), origins=None, **options):
    measured = Measurements(runs, {"_Z1kv": "k()"}, origins or {})
    return json.loads(document(*units, gpu=measured, **options).report.to_json())["gpu"]


def test_a_kernel_has_the_promised_keys_and_no_metric_is_made_up():
    (entry,) = gpu_of(gpu_run(kernel("_Z1kv", 300.0, (4, 32), launches=3)))["kernels"]
    head = [entry[key] for key in ("name", "symbol", "launches", "total_us", "file", "line")]
    assert head == ["k()", "_Z1kv", 3, 300, None, None]
    assert (entry["metrics"]["average_us"], entry["metrics"]["sectors_per_request"]) == (100, 18)
    stores = entry["counters"]["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"]
    assert stores == {"count": 3, "total": 96000, "average": 32000, "max": 32000, "min": 32000}
    assert entry["absent"]["divergent_branch_ratio"]
    assert not entry["absent"].keys() & entry["metrics"].keys()


def test_runs_stay_apart_with_the_newest_and_hottest_first():
    kernels = [kernel("c", None), kernel("b", 5), kernel("a", 5), kernel("d", 9)]
    before = gpu_run(kernel("a", 70), name="before")
    gpu = gpu_of(before, gpu_run(*kernels, name="after"))
    assert [(k["run"], k["name"], k["total_us"]) for k in gpu["kernels"]] == [
        *(("after", name, time) for name, time in (("d", 9), ("a", 5), ("b", 5), ("c", None))),
        ("before", "a", 70),
    ]
    assert [(run["name"], run["kernel_us"]) for run in gpu["runs"]] == [
        ("before", 70),
        ("after", 19),
    ]
    assert gpu == gpu_of(before, gpu_run(*kernels[::-1], name="after"))


def test_a_run_with_no_finished_pass_still_says_why():
    (run,) = gpu_of(GpuRun("r", "perfanalyzer", ("app",), "", (), 1, ("No driver.",)))["runs"]
    assert (run["warnings"], run["kernel_us"]) == (["No driver."], None)


def test_only_copies_that_outlast_timed_kernels_draw_a_warning():
    def warnings(kernel_us, direction):
        copies = (
            Transfers(direction, 1, None, 1500.0),
            Transfers(CopyDirection.ON_HOST, 1, 8, None),
        )
        return gpu_of(gpu_run(kernel("k", kernel_us), transfers=copies))["runs"][0]["warnings"]

    (warning,) = warnings(200.0, CopyDirection.TO_HOST)
    assert warning.startswith("Copies cost more than kernels: 1.5 ms against 200 µs.")
    assert warnings(2000.0, CopyDirection.TO_HOST) == warnings(None, CopyDirection.TO_HOST) == []
    assert warnings(200.0, CopyDirection.FILL) == []


def test_a_kernel_meets_only_the_advice_on_its_own_loop():
    unit = UnitFindings(loops=(loop(3), loop(7)), advice=(advice(3, "bad-coalescing"),))
    run = gpu_run(kernel("a", 9, (16, 16)), kernel("b", 1, (4, 4)))
    origins = {"a": KernelSource(FILE, 3, "f", 4), "b": KernelSource(FILE, 7, "f", 8)}
    bad, good = gpu_of(run, units=[unit], origins=origins)["kernels"]
    assert (bad["file"], bad["line"], bad["function"]) == ("src/a.c", 3, "f")
    told = "predicted badly coalesced; measured 16 sectors per request"
    assert bad["comparisons"][0]["message"].startswith(told)
    assert [(item["rule"], item["agrees"]) for item in good["comparisons"]] == [(None, True)]


def test_an_excluded_files_kernels_go_and_their_time_stays():
    run = gpu_run(kernel("a", 9), kernel("b", 1))
    gpu = gpu_of(run, origins={"a": KernelSource(FILE, 3, "f")}, exclude=["src"])
    assert ([k["name"] for k in gpu["kernels"]], gpu["runs"][0]["kernel_us"]) == (["b"], 10)
