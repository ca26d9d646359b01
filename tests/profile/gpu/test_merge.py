import pytest

from hmppbuild.profile.gpu.merge import add_profiles, group_passes, merge_passes
from hmppbuild.profile.gpu.model import CopyDirection
from tests.profile.gpu import profiles
from tests.profile.gpu.profiles import legacy_pass, read


def sources(*texts):
    runs = group_passes(read(text, str(n)) for n, text in enumerate(texts))
    return [[int(profile.source) for profile in run] for run in runs]


def test_passes_count_once_and_processes_add_up():
    passes = [read(legacy_pass(100, branch=1)), read(legacy_pass(104, instructions=2))]
    (merged,), (added,) = merge_passes(passes).kernels, add_profiles(passes).kernels
    assert (merged.launches, merged.time.total, added.launches, added.time.total) == (
        2,
        200,
        4,
        408,
    )
    assert {c.name: c.values.total for c in merged.counters} == {
        "branch": 2,
        "gputime": 200,
        "instructions": 4,
    }


def test_time_comes_from_the_trace_and_not_from_the_counting_pass():
    slowed = read(profiles.NCU_RAW.replace("799750", "999750"))
    (kernel,) = merge_passes([slowed, read(profiles.NSYS_TRACE)]).kernels
    assert (kernel.time.total, len(kernel.counters)) == (2000, 2)


@pytest.mark.needs("c++filt")
@pytest.mark.parametrize("other", ["nvprof summary", "nsys trace", "ncu summary"])
def test_a_mangled_name_meets_its_other_spellings(other):
    (run,) = group_passes([read(profiles.NVPROF_TRACE), read(profiles.ALL[other])])
    merged = merge_passes(run)
    assert [(kernel.launches, kernel.time.total) for kernel in merged.kernels] == [(2, 2000)]
    assert {e.subject for e in merged.events} == {CopyDirection.TO_DEVICE, merged.kernels[0].name}


def test_overloads_stay_apart():
    both = profiles.NSYS_SUMMARY + '1.0,10,1,10.0,10,10,"blur(double *, int)"\n'
    assert len(merge_passes([read(both), read(profiles.NCU_RAW)]).kernels) == 2


def test_other_launches_or_sizes_are_other_runs():
    texts = legacy_pass(a=1), legacy_pass(grid=7), legacy_pass() * 2, legacy_pass(b=1)
    assert sources(*texts) == [[0, 3], [1], [2]]


def test_a_truncated_pass_joins_its_run():
    assert sources(legacy_pass(a=1)[:-9], legacy_pass(b=1)) == [[1, 0]]


def test_copies_from_their_own_file_share_the_timeline():
    copies = read(
        "Kind,Direction,Start_Timestamp,End_Timestamp\n"
        "MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,5000010000,5000015500\n"
    )
    (run,) = group_passes([copies, read(profiles.ROCPROFV3)])
    assert [event.start_us for event in merge_passes(run).events] == [0, 20, 1490]


@pytest.mark.parametrize("kind", ["ncu raw", "nsys trace", "nsys summary", "rocprof statistics"])
def test_the_same_measurement_with_another_result_is_another_run(kind):
    text = profiles.ALL[kind]
    slower = text.replace("1200250", "3200250").replace(",2000000,", ",4000000,")
    rounded = text.replace("1200250", "1200300").replace(",2000000,", ",2000050,")
    assert sources(text, slower, rounded) == [[0, 2], [1]]


def test_untimed_files_differ_by_their_counters():
    header = "Device,Context,Stream,Kernel,gld_transactions\n"
    assert sources(f"{header}Card,1,7,blur,32\n", f"{header}Card,1,7,blur,4\n") == [[0], [1]]
