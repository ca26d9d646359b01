import pytest

from hmppbuild.profile.gpu.model import CopyDirection, TimelineEvent
from hmppbuild.report.gpu.timeline import MOST_KERNELS, SLICES, timeline
from hmppbuild.report.gpu.view import outlines


def test_each_slice_has_its_busy_share_and_overlap_counts_once():
    events = [
        TimelineEvent.of("k", 0, 1.5),
        TimelineEvent.of("k", 1, 0.5, "2"),
        TimelineEvent.of(CopyDirection.TO_HOST, SLICES, 0),
    ]
    kernel, copy = timeline(events, {"k": "k()"}).tracks
    assert (kernel.subject, copy.subject) == ("k()", CopyDirection.TO_HOST)
    assert kernel.busy[:3] == pytest.approx((1, 0.5, 0), abs=1e-6)
    assert [path for _, path in outlines(kernel)] == ["M1 0h1v1h-1z", "M0 0h1v1h-1z"]
    assert [path for _, path in outlines(copy)] == [f"M{SLICES - 1} 0h1v1h-1z"]


def test_its_size_does_not_grow_with_launches_or_kernels():
    events = [TimelineEvent.of(f"k{n % 500}", 3 * n, 1 + (n % 500 == 7)) for n in range(50_000)]
    drawn = timeline(events, {})
    assert len(drawn.tracks) == MOST_KERNELS + 1
    assert (drawn.tracks[0].subject, drawn.tracks[-1].subject) == ("k7", None)
    busy = sum(sum(track.busy) for track in drawn.tracks) * drawn.span_us / SLICES
    assert busy == pytest.approx(50_100)
    assert sum(len(path) for track in drawn.tracks for _, path in outlines(track)) < 30_000


def test_no_time_gives_no_timeline():
    assert timeline([], {}) is timeline([TimelineEvent.of("k", 0, 0)], {}) is None
