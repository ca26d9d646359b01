import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.profile.cpu.sampling.building import SOURCES
from hmppbuild.profile.cpu.sampling.log import Clock, LoadedModule, RawStacks, read_log
from hmppbuild.profile.cpu.sampling.processes import processes_of
from hmppbuild.profile.cpu.sampling.samplers import working
from hmppbuild.profile.cpu.sampling.stacks import resolve_stacks

LOG = b"""\
# host node1
# start 1000.0 5.0
7/7 5.0: PERF_RECORD_COMM exec: app:7/7
7/7 5.0: PERF_RECORD_MMAP2 7/7: [0x5000(0x1000) @ 0x1000 <ab12>]: r-xp /no/my (1) app
7/8 5.1: 4000000 cpu-clock/period=4000000/u:
\t1010 f(int) (/no/my (1) app)
\t1020 (/no/my (1) app)
= 0 1
7/8 5.6: 4000000 cpu-clock/period=4000000/u:
= 0 2
7/8 5.6: 900 cycles:
= 0 2
7/7 5.7: PERF_RECORD_FORK(9:9):(7:7)
9/9 5.8: 1000000 cpu-clock:
\t5010
\t5020
\tdead0000
= 1 1
9/9 5.9: PERF_RECORD_LOST lost 3
# end 1001.0 0.5
"""
CLOCK = Clock(origin=1000, slot_seconds=0.25)


def read(text):
    stacks = RawStacks()
    return read_log(text.splitlines(keepends=True), stacks, CLOCK), stacks.stacks


def test_offsets_and_addresses_give_one_stack_with_its_calls_before_their_returns():
    log, stacks = read(LOG)
    app = LoadedModule("/no/my (1) app", "ab12")
    assert stacks == [((app, 0x1010), (app, 0x101F))]
    parent, child = log.images
    thread = parent.threads[8]
    assert (thread.seconds, thread.counts) == ({0: pytest.approx(0.012)}, {0: [1800, 0, 0]})
    assert (thread.slots, child.pid, child.program) == ({0: 0, 2: 0}, 9, app)
    assert (log.samples, log.lost, log.cpu_seconds) == (4, 3, 0.5)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, len(LOG)), st.integers(0, 400), st.binary(max_size=8) | st.just(b"99999"))
def test_damage_is_passed_over(offset, length, noise):
    log, stacks = read(LOG[:offset] + noise + LOG[offset + length :])
    for process in processes_of(log, resolve_stacks(stacks, 0).stacks, {}, 1):
        assert all(sample.stack and sample.seconds >= 0 for sample in process.samples)
        assert all(len(line.stacks) <= 1000 for line in process.timelines)


@pytest.mark.needs("gcc")
def test_a_long_run_is_thinned_and_keeps_its_total(tmp_path, programs):
    recorder, sources = tmp_path / "recorder", ["recorder.c", "log.c", "perf.c"]
    flags = ["-Wall", "-Wextra", "-Werror", "-DSAMPLES_PER_HALVING=25"]
    subprocess.run(["gcc", *flags, *sources, "-o", recorder], cwd=SOURCES, check=True)
    working("gperftools").instruct(tmp_path, forward=True)
    subprocess.run([recorder, tmp_path, programs / "sea", "0.6", "0"], check=True)
    text = next(tmp_path.glob("*.log")).read_bytes()
    log, _ = read(text)
    assert text.count(b"\n= ") < log.samples
    assert log.images[0].seconds == pytest.approx(0.6, rel=0.5)
