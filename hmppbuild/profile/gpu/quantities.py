"""What the metrics are made of, and which counters of each profiler give it.

This is the one place that names counters. A quantity is a weighted sum of counters; the first sum
whose counters are all there is taken. Each counter is first brought to its base unit: bytes,
hertz, bytes per second. Percentages stay as they are.
"""

from collections.abc import Mapping
from enum import Enum

Sum = Mapping[str, float]
SECTOR = 32


class Quantity(Enum):
    """What GPU counters measure, whichever profiler names them. The value is for messages."""

    LOADS = "global load transactions"
    STORES = "global store transactions"
    BYTES_LOADED = "bytes loaded"
    BYTES_STORED = "bytes stored"
    LOAD_SECTORS = "global load sectors"
    STORE_SECTORS = "global store sectors"
    LOAD_REQUESTS = "global load requests"
    STORE_REQUESTS = "global store requests"
    BRANCHES = "branches"
    DIVERGENT_BRANCHES = "divergent branches"
    UNIFORM_SHARE = "branch efficiency"
    INSTRUCTIONS = "instructions"
    L1_HITS = "L1 hits"
    L1_MISSES = "L1 misses"
    L1_HIT_SHARE = "the L1 hit rate"
    OCCUPANCY = "achieved occupancy"
    DRAM_BYTES = "device memory traffic"
    DRAM_BYTES_PER_SECOND = "device memory throughput"
    FLOPS = "floating-point operations"
    FLOPS_PER_CYCLE = "floating-point operations per cycle"
    CYCLES_PER_SECOND = "the clock rate"
    BYTES_LOADED_PER_SECOND = "load throughput"
    BYTES_STORED_PER_SECOND = "store throughput"
    SECTORS_PER_LOAD = "sectors per load request"
    SECTORS_PER_STORE = "sectors per store request"


_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_"
_REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_"


def _operations(**weights: int) -> Sum:
    return {f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": n for op, n in weights.items()}


_FLOPS = _operations(fadd=1, fmul=1, ffma=2, dadd=1, dmul=1, dfma=2)

NCU: Mapping[Quantity, tuple[Sum, ...]] = {
    Quantity.LOADS: ({f"{_SECTORS}ld.sum": 1},),
    Quantity.STORES: ({f"{_SECTORS}st.sum": 1},),
    Quantity.BYTES_LOADED: ({f"{_SECTORS}ld.sum": SECTOR},),
    Quantity.BYTES_STORED: ({f"{_SECTORS}st.sum": SECTOR},),
    Quantity.LOAD_SECTORS: ({f"{_SECTORS}ld.sum": 1},),
    Quantity.STORE_SECTORS: ({f"{_SECTORS}st.sum": 1},),
    Quantity.LOAD_REQUESTS: ({f"{_REQUESTS}ld.sum": 1},),
    Quantity.STORE_REQUESTS: ({f"{_REQUESTS}st.sum": 1},),
    Quantity.BRANCHES: ({"smsp__sass_branch_targets.sum": 1},),
    Quantity.DIVERGENT_BRANCHES: ({"smsp__sass_branch_targets_threads_divergent.sum": 1},),
    Quantity.INSTRUCTIONS: ({"smsp__inst_executed.sum": 1}, {"sm__inst_executed.sum": 1}),
    Quantity.L1_HITS: ({f"{_SECTORS}ld_lookup_hit.sum": 1},),
    Quantity.L1_MISSES: ({f"{_SECTORS}ld_lookup_miss.sum": 1},),
    Quantity.OCCUPANCY: ({"sm__warps_active.avg.pct_of_peak_sustained_active": 0.01},),
    Quantity.DRAM_BYTES: (
        {"dram__bytes_read.sum": 1, "dram__bytes_write.sum": 1},
        {"dram__bytes_op_read.sum": 1, "dram__bytes_op_write.sum": 1},
        {"dram__bytes.sum": 1},
        {"dram__sectors_read.sum": SECTOR, "dram__sectors_write.sum": SECTOR},
        {"dram__sectors_op_read.sum": SECTOR, "dram__sectors_op_write.sum": SECTOR},
    ),
    Quantity.FLOPS: ({**_FLOPS, **_operations(fadd2=2, fmul2=2, ffma2=4)}, _FLOPS),
}
"""A collector asks, for each quantity, for the first sum that the chip has."""

NCU_TIME = "gpu__time_duration.sum"

_PER_REQUEST = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_"

# What ncu's own sections hold, by name and by label, and the names from before 2019.
_NCU_REPORTS: Mapping[Quantity, tuple[Sum, ...]] = {
    Quantity.SECTORS_PER_LOAD: ({f"{_PER_REQUEST}ld.ratio": 1},),
    Quantity.SECTORS_PER_STORE: ({f"{_PER_REQUEST}st.ratio": 1},),
    Quantity.UNIFORM_SHARE: (
        {"smsp__sass_average_branch_targets_threads_uniform.pct": 0.01},
        {"Branch Efficiency": 0.01},
    ),
    Quantity.INSTRUCTIONS: ({"Executed Instructions": 1}, {"smsp__inst_executed_sum": 1}),
    Quantity.L1_HIT_SHARE: ({"l1tex__t_sector_hit_rate.pct": 0.01}, {"L1/TEX Hit Rate": 0.01}),
    Quantity.OCCUPANCY: (
        {"Achieved Occupancy": 0.01},
        {"sm__active_warps_avg_per_active_cycle_pct": 0.01},
    ),
    Quantity.DRAM_BYTES: ({"dram__read_bytes": 1, "dram__write_bytes": 1},),
    Quantity.DRAM_BYTES_PER_SECOND: ({"dram__bytes.sum.per_second": 1}, {"Memory Throughput": 1}),
    Quantity.FLOPS_PER_CYCLE: ({f"{name}.per_cycle_elapsed": n for name, n in _FLOPS.items()},),
    Quantity.CYCLES_PER_SECOND: ({"smsp__cycles_elapsed.avg.per_second": 1},),
}

_LEGACY: Mapping[Quantity, tuple[Sum, ...]] = {
    Quantity.LOADS: ({"gld_32b": 1, "gld_64b": 1, "gld_128b": 1},),
    Quantity.BYTES_LOADED: ({"gld_32b": 32, "gld_64b": 64, "gld_128b": 128},),
    Quantity.LOAD_SECTORS: (
        {"gld_32b": 1, "gld_64b": 2, "gld_128b": 4},
        # Fermi loads whole lines of 128 bytes.
        {"l1_global_load_hit": 4, "l1_global_load_miss": 4},
    ),
    # A store adds 2, 4 or 8 to its counter: one for each 16 bytes.
    Quantity.STORES: ({"gst_32b": 1 / 2, "gst_64b": 1 / 4, "gst_128b": 1 / 8},),
    Quantity.BYTES_STORED: ({"gst_32b": 16, "gst_64b": 16, "gst_128b": 16},),
    Quantity.STORE_SECTORS: ({"gst_32b": 1 / 2, "gst_64b": 1 / 2, "gst_128b": 1 / 2},),
    Quantity.LOAD_REQUESTS: ({"gld_request": 1},),
    Quantity.STORE_REQUESTS: ({"gst_request": 1},),
    Quantity.BRANCHES: ({"branch": 1},),
    Quantity.DIVERGENT_BRANCHES: ({"divergent_branch": 1},),
    Quantity.INSTRUCTIONS: ({"instructions": 1}, {"inst_executed": 1}),
    Quantity.L1_HITS: ({"l1_global_load_hit": 1},),
    Quantity.L1_MISSES: ({"l1_global_load_miss": 1},),
    Quantity.OCCUPANCY: ({"occupancy": 1},),
    Quantity.DRAM_BYTES: (
        {f"fb_subp{part}_{way}_sectors": SECTOR for part in (0, 1) for way in ("read", "write")},
    ),
}

_NVPROF: Mapping[Quantity, tuple[Sum, ...]] = {
    Quantity.LOADS: ({"gld_transactions": 1},),
    Quantity.STORES: ({"gst_transactions": 1},),
    Quantity.BYTES_LOADED: ({"gld_transactions": SECTOR},),
    Quantity.BYTES_STORED: ({"gst_transactions": SECTOR},),
    Quantity.BYTES_LOADED_PER_SECOND: ({"gld_throughput": 1},),
    Quantity.BYTES_STORED_PER_SECOND: ({"gst_throughput": 1},),
    Quantity.LOAD_SECTORS: ({"gld_transactions": 1},),
    Quantity.STORE_SECTORS: ({"gst_transactions": 1},),
    # Not `global_load_requests`, which counts several for one warp's instruction.
    Quantity.LOAD_REQUESTS: ({"inst_executed_global_loads": 1},),
    Quantity.STORE_REQUESTS: ({"inst_executed_global_stores": 1},),
    Quantity.SECTORS_PER_LOAD: ({"gld_transactions_per_request": 1},),
    Quantity.SECTORS_PER_STORE: ({"gst_transactions_per_request": 1},),
    Quantity.UNIFORM_SHARE: ({"branch_efficiency": 0.01},),
    Quantity.INSTRUCTIONS: ({"inst_executed": 1},),
    Quantity.L1_HIT_SHARE: ({"global_hit_rate": 0.01}, {"l1_cache_global_hit_rate": 0.01}),
    Quantity.OCCUPANCY: ({"achieved_occupancy": 1},),
    Quantity.DRAM_BYTES: (
        {"dram_read_bytes": 1, "dram_write_bytes": 1},
        {"dram_read_transactions": SECTOR, "dram_write_transactions": SECTOR},
    ),
    Quantity.DRAM_BYTES_PER_SECOND: ({"dram_read_throughput": 1, "dram_write_throughput": 1},),
    Quantity.FLOPS: ({"flop_count_sp": 1, "flop_count_dp": 1},),
}

_WAVEFRONT = 64

_AMD: Mapping[Quantity, tuple[Sum, ...]] = {
    Quantity.INSTRUCTIONS: ({"SQ_INSTS": 1},),
    Quantity.OCCUPANCY: ({"OccupancyPercent": 0.01},),
    Quantity.DRAM_BYTES: (
        {"FETCH_SIZE": 1024, "WRITE_SIZE": 1024},
        {"FetchSize": 1024, "WriteSize": 1024},
    ),
    Quantity.FLOPS: (
        {
            f"SQ_INSTS_VALU_{operation}_F{bits}": weight * _WAVEFRONT
            for operation, weight in (("ADD", 1), ("MUL", 1), ("FMA", 2))
            for bits in (32, 64)
        },
    ),
}

PROFILERS: tuple[Mapping[Quantity, tuple[Sum, ...]], ...] = (
    NCU,
    _NCU_REPORTS,
    _NVPROF,
    _LEGACY,
    _AMD,
)

TRACED = {
    *("reg/trd", "stcsmem", "dymsmem", "registers per thread", "static smem", "dynamic smem"),
    *("lds", "scr", "arch_vgpr", "accum_vgpr", "sgpr", "wave_size", "lds_per_workgroup"),
    *("scratch_per_workitem", "vgpr_count", "accum_vgpr_count", "sgpr_count", "lds_block_size"),
    *("scratch_size", "private_segment_size", "group_segment_size"),
}
"""What a plain trace says of a launch, at no cost to its time. In lower case."""
