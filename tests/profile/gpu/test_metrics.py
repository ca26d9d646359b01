import pytest

from hmppbuild.profile.gpu.merge import merge_passes
from hmppbuild.profile.gpu.metrics import metrics
from hmppbuild.profile.gpu.model import GpuCounter, MeasuredKernel, Shape, Statistic
from tests.profile.gpu import profiles
from tests.profile.gpu.profiles import legacy_pass, read, values


def kernel(counters, us=10, units=None):
    listed = (GpuCounter(n, (units or {}).get(n, ""), Statistic.of(v)) for n, v in counters.items())
    return MeasuredKernel("k", 1, None if us is None else Statistic.of(us), counters=tuple(listed))


def reasons(kernel):
    return {metric.key: metric.reason for metric in metrics(kernel) if metric.value is None}


def test_the_three_passes_of_architecture_13():
    passes = [
        legacy_pass(branch=400, divergent_branch=100, instructions=50000),
        legacy_pass(gld_32b=1000, gld_64b=500),
        legacy_pass(gld_128b=250, gst_32b=200, gst_64b=800, gst_128b=2400),
    ]
    (merged,) = merge_passes([read(text) for text in passes]).kernels
    # 1750 loads move 96000 bytes; 100 + 200 + 300 stores move 54400.
    assert list(values(merged).items()) == [
        ("average_us", 100),
        ("grid", "grid 113x113=12769 blocks, thread block size of 8x8x1, 817216 threads"),
        ("read_gb_per_s", 0.96),
        ("write_gb_per_s", 0.544),
        ("total_gb_per_s", 1.504),
        ("transactions_per_us", 23.5),
        ("divergent_branch_ratio", 0.25),
        ("instructions_per_us", 500),
        ("transactions_per_instruction", 0.047),
    ]
    assert next(c.values for c in merged.counters if c.name == "gst_128b").total == 4800


def test_the_counters_of_architecture_20():
    sectors = {f"fb_subp{n}_{way}_sectors": 250 for n in (0, 1) for way in ("read", "write")}
    found = values(
        kernel(
            {
                "l1_global_load_hit": 30,
                "l1_global_load_miss": 10,
                "gld_request": 20,
                "inst_executed": 70,
                **sectors,
            }
        )
    )
    assert found == {
        "average_us": 10,
        "instructions_per_us": 7,
        "l1_hit_rate": 0.75,
        "load_sectors_per_request": 8,
        "effective_gb_per_s": 3.2,
    }


def test_the_counters_of_ncu():
    flops = {"fadd": 100, "fmul": 200, "ffma": 300, "dadd": 0, "dmul": 0, "dfma": 50}
    counters = {
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": 1600,
        "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum": 400,
        "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": 100,
        "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": 100,
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum": 400,
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_miss.sum": 1200,
        "smsp__sass_branch_targets.sum": 50,
        "smsp__sass_branch_targets_threads_divergent.sum": 5,
        "smsp__inst_executed.sum": 8000,
        "sm__warps_active.avg.pct_of_peak_sustained_active": 62.5,
        "dram__bytes_op_read.sum": 3,
        "dram__bytes_op_write.sum": 1000,
        **{f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": n for op, n in flops.items()},
    }
    assert values(kernel(counters, units={"dram__bytes_op_read.sum": "Kbyte"})) == {
        "average_us": 10,
        "read_gb_per_s": 5.12,
        "write_gb_per_s": 1.28,
        "total_gb_per_s": 6.4,
        "transactions_per_us": 200,
        "divergent_branch_ratio": 0.1,
        "instructions_per_us": 800,
        "transactions_per_instruction": 0.25,
        "l1_hit_rate": 0.25,
        "occupancy": 0.625,
        "sectors_per_request": 10,
        "load_sectors_per_request": 16,
        "store_sectors_per_request": 4,
        "effective_gb_per_s": 0.4,
        "flops_per_byte": 0.25,
    }


def test_amd_counts_kibibytes():
    assert values(read(profiles.ROCPROF).kernels[0])["effective_gb_per_s"] == 1.024


def test_nvprofs_own_rates_outrank_transactions_of_unknown_size():
    rates = {"gld_throughput": 2, "gst_throughput": 1}
    counters = {
        "gld_transactions": 800,
        "gst_transactions": 100,
        "gld_transactions_per_request": 16,
    }
    pascal = kernel(counters | rates, units=dict.fromkeys(rates, "GB/s"))
    assert values(pascal)["read_gb_per_s"] == 2.147483648
    assert (
        reasons(pascal)["load_sectors_per_request"]
        == "this chip's load transactions are not sectors"
    )


@pytest.mark.parametrize(
    ("counters", "us", "key", "reason"),
    [
        ({"gld_32b": 1, "gld_64b": 1}, 10, "read_gb_per_s", "the profile lacks gld_128b"),
        ({}, 10, "occupancy", "the profile has no counter for achieved occupancy"),
        ({"instructions": 5}, None, "instructions_per_us", "the profile has no kernel time"),
        ({"instructions": 5}, 0, "instructions_per_us", "the kernel time is zero"),
        (
            {"branch": 0, "divergent_branch": 0},
            10,
            "divergent_branch_ratio",
            "the count of branches is zero",
        ),
        (
            {"Branch Efficiency": 0},
            10,
            "divergent_branch_ratio",
            "the profile has no counter for divergent branches",
        ),
    ],
)
def test_an_absent_metric_says_why(counters, us, key, reason):
    assert reasons(kernel(counters, us))[key] == reason


def test_without_counters_nothing_is_zero():
    assert values(kernel({})) == {"average_us": 10}
    assert all(reasons(kernel({})).values())


@pytest.mark.parametrize(
    ("shapes", "text"),
    [
        ([Shape(grid=(4, 5))], "grid 4x5=20 blocks"),
        ([Shape(block=(8, 8, 1))], "thread block size of 8x8x1, 64 threads per block"),
        ([Shape((2, 3, 4), (8,))], "grid 2x3x4=24 blocks, thread block size of 8, 192 threads"),
        ([Shape((4,)), Shape((9,))], "grid 4 blocks (and 1 other shape)"),
    ],
)
def test_grids(shapes, text):
    assert values(MeasuredKernel("k", 2, shapes=tuple((shape, 1) for shape in shapes))) == {
        "grid": text
    }


def test_requests_that_bypass_the_cache_have_no_sectors_to_show():
    loads = {"gld_request": 100, "l1_global_load_hit": 0, "l1_global_load_miss": 0}
    stores = {"gst_request": 10, "gst_32b": 0, "gst_64b": 0, "gst_128b": 80}
    (kernel,) = read(legacy_pass(**loads, **stores)).kernels
    found = {key: value for key, value in values(kernel).items() if "sectors" in key}
    assert found == {"store_sectors_per_request": 4}


def test_nvprofs_requests_are_not_those_of_a_warp():
    counters = {"gst_transactions": 16, "global_store_requests": 16}
    assert "store_sectors_per_request" not in values(kernel(counters))
    with_ratio = kernel(counters | {"gst_transactions_per_request": 4})
    assert values(with_ratio)["store_sectors_per_request"] == 4
