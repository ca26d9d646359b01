"""Call paths for gprof, which counts calls and keeps no stacks.

A function's time is shared among its call sites by their counts, as in `profile.cpu.inclusive`.
Calls that close a cycle are left out, so recursion shows as one level.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from hmppbuild.profile.cpu.inclusive import FEWEST_CALLS_SHARED, NEARLY_ALL
from hmppbuild.profile.cpu.model import (
    LOST,
    CallCount,
    ProfiledFunction,
    Stack,
    StackFrame,
)
from hmppbuild.report.cpu.frames import Frames

_MOST_PATHS = 16
_Paths = list[tuple[tuple[StackFrame, ...], float]]


def estimated_callers(calls: Iterable[CallCount], frames: Frames) -> dict[ProfiledFunction, _Paths]:
    """For each function, the paths that lead to it with their shares, the greatest first."""
    sites: dict[ProfiledFunction, dict[Stack, int]] = defaultdict(lambda: defaultdict(int))
    callees: dict[ProfiledFunction, list[ProfiledFunction]] = defaultdict(list)
    for site, call in [(frames.stack(call.site), call) for call in calls if call.count]:
        callee = frames.function(call.callee)
        sites[callee][site] += call.count
        callees[site[0].function].append(callee)
    entered = {function: sum(counts.values()) for function, counts in sites.items()}
    paths: dict[ProfiledFunction, _Paths] = {}
    for function in _callers_first(callees, [f for f in callees if f not in sites]):
        counts = {site: n for site, n in sites[function].items() if site[0].function in paths}
        total = sum(counts.values())
        found: _Paths = []
        for site, count in counts.items():
            above = paths[site[0].function]
            if count < min(FEWEST_CALLS_SHARED, entered.get(site[0].function, 0)):
                # One of the caller's own callers has all this time, and counts do not tell which.
                above = [(above[0][0] if above[0][1] >= NEARLY_ALL else _certain(above), 1.0)]
            # Paths multiply at each level, so the likeliest stand in for the rest.
            above = above[: math.ceil(_MOST_PATHS * count / total)]
            scale = count / total / sum(share for _, share in above)
            found += [((*path, *site), share * scale) for path, share in above]
        found.sort(key=lambda path: -path[1])
        paths[function] = found or [((), 1.0)]
    return paths


def _certain(paths: _Paths) -> tuple[StackFrame, ...]:
    """What all the paths start with, and a mark for the rest."""
    shared = []
    for first, *others in zip(*(path for path, _ in paths), strict=False):
        if any(other.function != first.function for other in others) or first == LOST:
            break
        if any(other != first for other in others):
            shared.append(replace(first, line=0))
            break
        shared.append(first)
    return (*shared, LOST)


def _callers_first(
    callees: Mapping[ProfiledFunction, list[ProfiledFunction]], roots: list[ProfiledFunction]
) -> list[ProfiledFunction]:
    """Reverse postorder, in which only the calls that close a cycle point backwards."""
    finished: list[ProfiledFunction] = []
    visited: set[ProfiledFunction] = set()
    pending = [(function, False) for function in (*callees, *roots)]
    while pending:
        function, done = pending.pop()
        if done:
            finished.append(function)
        elif function not in visited:
            visited.add(function)
            pending.append((function, True))
            pending.extend((callee, False) for callee in callees.get(function, ()))
    return finished[::-1]
