"""Cuts a run into a fixed number of slices, so that a million launches draw as fast as ten."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from hmppbuild.profile.gpu.model import CopyDirection, TimelineEvent
from hmppbuild.report.gpu.entries import GpuTimelineEntry, Track

SLICES = 400
MOST_KERNELS = 8
# So that the shortest event still leaves a mark.
_TRACE = 1e-9


def timeline(events: Sequence[TimelineEvent], names: Mapping[str, str]) -> GpuTimelineEntry | None:
    """`names` gives each kernel's name in the report. None if no time passes."""
    span = max((event.start_us + event.duration_us for event in events), default=0)
    if span <= 0:
        return None
    of: dict[str | CopyDirection, list[TimelineEvent]] = defaultdict(list)
    for event in events:
        of[event.subject].append(event)
    kernels = sorted(
        (subject for subject in of if isinstance(subject, str)),
        key=lambda kernel: (-math.fsum(event.duration_us for event in of[kernel]), kernel),
    )
    tracks = [
        Track(names.get(name, name), _busy(of[name], span)) for name in kernels[:MOST_KERNELS]
    ]
    if others := [event for name in kernels[MOST_KERNELS:] for event in of[name]]:
        tracks.append(Track(None, _busy(others, span)))
    tracks += [Track(way, _busy(of[way], span)) for way in CopyDirection if way in of]
    return GpuTimelineEntry(span, tuple(tracks))


def _busy(events: Sequence[TimelineEvent], span: float) -> tuple[float, ...]:
    """Time in which events overlap, on several streams, counts once."""
    busy = [0.0] * SLICES
    reached = 0.0
    for event in sorted(events, key=lambda event: event.start_us):
        start = max(reached, event.start_us / span * SLICES)
        reached = max(start, (event.start_us + event.duration_us) / span * SLICES)
        first = min(int(start), SLICES - 1)
        for number in range(first, min(max(first + 1, math.ceil(reached)), SLICES)):
            busy[number] += max(min(reached, number + 1) - max(start, number), _TRACE)
    return tuple(min(share, 1.0) for share in busy)
