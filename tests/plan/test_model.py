import pytest

from hmppbuild.analysis.sections.model import Precision
from hmppbuild.errors import UsageError
from hmppbuild.plan.amdahl import ceiling_of, conclude
from hmppbuild.plan.entries import (
    Answer,
    Bottleneck,
    Ceiling,
    Device,
    Host,
    Interval,
    Provenance,
    Speedup,
    Split,
    WorkEntry,
)
from hmppbuild.plan.machines import GPUS, HostNode, read_gpu, read_node
from hmppbuild.plan.roofline import LaunchCost, estimate, whole_program

GPU = Device("round", 1000, 10_000, 20_000, 25, 80)
HOST = Host(1, 10, 10, Provenance.GIVEN)


def work(flops, streamed, least, precision=Precision.DOUBLE):
    return WorkEntry(flops, streamed, least, None, precision, None, None, None)


def even(factor):
    return Speedup(Interval(factor, factor), Interval(factor, factor))


def test_a_triad_gains_the_ratio_of_the_bandwidths_and_little_with_copies():
    found = estimate(work(2, 24, 24), LaunchCost(24), GPU, HOST)
    assert (found.bound, found.gflops) == (Bottleneck.MEMORY, 83.3)
    assert found.speedup == Speedup(Interval(30, 85), Interval(2.3, 2.4))


@pytest.mark.parametrize(
    ("precision", "roof"), [(Precision.DOUBLE, 10_000), (Precision.SINGLE, 20_000)]
)
def test_dense_arithmetic_meets_the_roof_of_its_precision(precision, roof):
    found = estimate(work(1000, 8, 8, precision), LaunchCost(0), GPU, HOST)
    assert (found.bound, found.gflops) == (Bottleneck.COMPUTE, roof)
    assert found.speedup.resident == Interval(300, 850)


def test_reuse_lowers_the_low_end_alone():
    found = estimate(work(2, 16, 0), LaunchCost(0), GPU, HOST)
    assert (found.bound, found.speedup.resident) == (Bottleneck.REUSE, Interval(3.8, 85))


def test_a_small_kernel_does_not_repay_its_launch():
    found = estimate(work(2, 24, 24), LaunchCost(24, share=1 / 100), GPU, HOST)
    assert found.speedup.resident.high < 0.1


def test_an_unknown_size_gets_the_one_from_which_a_launch_pays():
    assert estimate(work(2, 24, 24), LaunchCost(24), GPU, HOST).break_even == 2100
    assert estimate(work(2, 24, 24), LaunchCost(24, share=1e-9), GPU, HOST).break_even is None


def test_an_empty_kernel_has_no_estimate():
    assert estimate(work(0, 0, 0), LaunchCost(0), GPU, HOST) is None


def test_the_whole_program_follows_amdahls_law():
    assert whole_program([(0.5, even(10)), (0.4, even(4))], 0.9) == even(4)
    assert whole_program([(0.25, even(10)), (0.2, even(4))], 0.9) == even(4)
    assert whole_program([(0.8, even(16)), (0.01, even(0.001))], 0.81) == even(4)
    assert ceiling_of(Split(0.5, 0.4, 0, 0.1, 0, 0)) == Ceiling(2, 10)
    assert ceiling_of(Split(1, 0, 0, 0, 0, 0)) == Ceiling(1000, 1000)


@pytest.mark.parametrize(
    ("split", "gain", "answer", "ground"),
    [
        (Split(0.9, 0, 0, 0.1, 0, 0), 20, Answer.YES, "90% of the time"),
        (Split(0.2, 0.7, 0, 0.1, 0, 0), 20, Answer.IF_ASSUMPTIONS_HOLD, "90% of the time"),
        (Split(0.2, 0, 0.3, 0.5, 0, 0), 20, Answer.AFTER_CHANGES, "80% of the time"),
        (Split(0.9, 0, 0, 0.1, 0, 0), 0.5, Answer.UNLIKELY, "no faster"),
        (Split(0.2, 0, 0, 0, 0.8, 0), 20, Answer.UNLIKELY, "outside the analysed loops"),
        (Split(0.1, 0, 0, 0, 0.2, 0.7), 20, Answer.UNLIKELY, "70% of the time is spent waiting"),
        (Split(0.27, 0, 0, 0, 0.03, 0.7), 20, Answer.AFTER_CHANGES, "90% of the rest"),
    ],
)
def test_the_answer_names_its_ground(split, gain, answer, ground):
    found, summary = conclude(split, [(split.parallel, even(gain))])
    assert found is answer
    assert ground in summary


def test_figures_replace_the_published_ones():
    assert read_gpu("H100") == GPUS["h100"]
    mixed = read_gpu("h100, link=450")
    assert (mixed.gb_per_s, mixed.link_gb_per_s, mixed.published) == (3350, 450, False)
    assert read_gpu("bandwidth=7,fp64=9").fp64_gflops == 9
    assert read_node("bandwidth=5", Provenance.GIVEN) == HostNode(5, origin=Provenance.GIVEN)


@pytest.mark.parametrize(
    "text", ["h1", "fp64=", "fp64=nan", "fp64=-1", "link=inf", "x=1", "a100,3"]
)
def test_a_wrong_gpu_is_refused_with_the_choices(text):
    with pytest.raises(UsageError, match=r"a100, h100|bandwidth, fp64"):
        read_gpu(text)


def test_cores_share_the_bandwidth_of_their_node():
    node = HostNode(10, 100, 5)
    assert [node.with_cores(n).gb_per_s for n in (1, 4, 64)] == [10, 40, 100]
    assert node.with_cores(64).fp64_gflops == 320
