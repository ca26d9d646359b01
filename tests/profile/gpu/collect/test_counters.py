from itertools import chain

import pytest

from hmppbuild.profile.gpu.collect.counters import counters_by_pass
from hmppbuild.profile.gpu.collect.launches import left_out
from hmppbuild.profile.gpu.model import MeasuredKernel, Profile
from tests.profile.gpu.collect.stand_ins import EVERY_COUNTER


@pytest.mark.parametrize(
    ("dram", "asked"),
    [
        ("dram__bytes dram__bytes_read dram__bytes_write", "read write"),
        ("dram__bytes dram__bytes_op_read dram__bytes_op_write", "op_read op_write"),
        ("", ""),
    ],
)
def test_memory_counters_are_those_of_the_chip(dram, asked):
    offered = {name for name in EVERY_COUNTER if "dram" not in name} | set(dram.split())
    names = [name for name in chain(*counters_by_pass(offered)) if "dram" in name]
    assert names == [f"dram__bytes_{what}.sum" for what in asked.split()]


def test_the_first_pass_alone_tells_whether_accesses_coalesce():
    first = counters_by_pass(EVERY_COUNTER)[0]
    for what in ("sectors", "requests"):
        assert f"l1tex__t_{what}_pipe_lsu_mem_global_op_ld.sum" in first
    assert "gpu__time_duration.sum" in first


def test_only_kernels_that_met_a_bound_are_said_to_be_cut():
    def sentences(*counts):
        kernels = tuple(MeasuredKernel(f"k{index}", count) for index, count in enumerate(counts))
        return list(left_out(Profile("ncu", kernels)))

    assert sentences(9, 1) == []
    [cut] = sentences(9, 10, 12, 12, 12, 12)
    assert "of `k1`, `k2`, `k3` and 2 more leave out" in cut
    [stopped] = sentences(*[5] * 400)
    assert "stopped after 2000 launches" in stopped
