import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.errors import UserError
from hmppbuild.profile.heap.dhat import read_dhat
from hmppbuild.profile.heap.model import HeapUsage
from hmppbuild.profile.heap.raw import read_raw

HEAD = b"v 10400 3\nx 8 /my prog\nm 1 -\nm 1 x 1000 0 100\nt 1010 0\nt 1020 0\nt 1030 0\n"
RAW = HEAD + b"+ 10 1 a0\n+ 20 2 b0\n- a0\n- ff\n+ 8 3 a0\n- b0\nc 5\n"
POINT = {"tbk": 2, "tb": 30, "gb": 20, "eb": 10, "fs": [1, 2, 3, 4]}
FRAMES = ["[root]", "0x1: malloc (in /vg.so)", "0x2: ??? (in /l/libx.so)"]
FRAMES += ["0x3: get (/a (1)/b.c:3)", "0x3: f._omp_fn.0 (/a (1)/b.c:9)"]
DHAT = json.dumps({"dhatFileVersion": 2, "cmd": "./a 1", "pps": [POINT], "ftbl": FRAMES}).encode()
seeded = settings(derandomize=True, database=None, deadline=None)


def usages(data):
    return {path[0][1]: usage for path, usage in read_raw(data.splitlines(keepends=True)).paths}


def test_each_path_has_what_it_held_at_the_peak_and_at_the_end():
    assert usages(RAW + b"+ 99 1") == {
        0x10: HeapUsage(1, 16, 16, 0),
        0x20: HeapUsage(1, 32, 32, 0),
        0x30: HeapUsage(1, 8, 0, 8),
    }


def test_both_formats_name_the_program_and_a_later_one_is_refused():
    assert read_raw(RAW.splitlines(keepends=True)).program == "/my prog"
    assert read_raw([b"v 10200 2\n", b"x /prog\n"]).program == "/prog"
    with pytest.raises(UserError, match="format 4"):
        read_raw([b"v 20000 4\n"])


@seeded
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 4), st.integers(1, 50))))
def test_the_peak_is_that_of_a_plain_replay(events):
    lines, held, peak = [HEAD], {}, {}
    for trace, pointer, size in events:
        if held.pop(pointer, None):
            lines.append(b"- %x\n" % pointer)
        else:
            held[pointer] = (trace, size)
            lines.append(b"+ %x %x %x\n" % (size, trace, pointer))
        if sum(size for _, size in held.values()) > sum(size for _, size in peak.values()):
            peak = dict(held)
    for address, usage in usages(b"".join(lines)).items():
        assert usage.peak_bytes == sum(size for t, size in peak.values() if 16 * t == address)


def test_dhat_frames_become_a_stack():
    program, (found,) = read_dhat(DHAT)
    assert (program, found.usage) == ("./a", HeapUsage(2, 30, 20, 10))
    assert [(f.function.name, f.file, f.line, f.inlined, f.outlined) for f in found.stack] == [
        ("f", "/a (1)/b.c", 9, False, True),
        ("get", "/a (1)/b.c", 3, True, False),
        ("(no symbol)", None, 0, False, False),
    ]


@seeded
@given(st.integers(0, len(DHAT)), st.integers(0, 9), st.text('-09 \n"[]tm+\0\xe9', max_size=3))
def test_damaged_output_gives_a_clear_error_or_sound_figures(at, cut, noise):
    def damaged(data):
        return data[: at % len(data)] + noise.encode("latin-1") + data[at % len(data) + cut :]

    found = []
    with suppress(UserError):
        found += [usage for _, usage in read_raw(damaged(RAW).splitlines(keepends=True)).paths]
    with suppress(UserError):
        found += [each.usage for each in read_dhat(damaged(DHAT))[1]]
    assert all(usage.peak_bytes >= 0 and usage.leaked_bytes >= 0 for usage in found)
