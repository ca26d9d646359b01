"""What changed between two runs, by function and by loop."""

import math
from collections import defaultdict
from collections.abc import Mapping

from hmppbuild.report.cpu.entries import CpuRunEntry, Difference, TimeChange, rounded

_MOST_CHANGES = 100
_Subject = tuple[str | None, str | None, int | None]
"""As in `TimeChange`: name, file and line."""


def difference(before: CpuRunEntry, after: CpuRunEntry) -> Difference:
    periods = before.trust.period_seconds, after.trust.period_seconds
    return Difference(
        before.name,
        after.name,
        _changes(_functions(before), _functions(after), *periods),
        _changes(_loops(before), _loops(after), *periods),
    )


def _functions(run: CpuRunEntry) -> dict[_Subject, float]:
    seconds: dict[_Subject, float] = defaultdict(float)
    for function in run.functions:
        # Code with no symbol has one name in every library.
        nameless = function.library and function.name.startswith("(")
        name = f"{function.name} in {function.library}" if nameless else function.name
        seconds[name, function.file, None] += function.total_seconds
    return seconds


def _loops(run: CpuRunEntry) -> dict[_Subject, float]:
    """Of loops that start on one line, the outermost."""
    return {(None, loop.file, loop.line): loop.seconds for loop in reversed(run.loops)}


def _changes(
    before: Mapping[_Subject, float],
    after: Mapping[_Subject, float],
    period_before: float,
    period_after: float,
) -> tuple[TimeChange, ...]:
    changes = []
    for subject in {*before, *after}:
        old, new = before.get(subject, 0.0), after.get(subject, 0.0)
        error = math.sqrt(old * period_before + new * period_after)
        if old or new:
            changes.append(
                TimeChange(*subject, rounded(old), rounded(new), abs(new - old) > 2 * error)
            )
    changes.sort(
        key=lambda c: (-rounded(abs(c.after - c.before)), c.file or "", c.line or 0, c.name or "")
    )
    return tuple(changes[:_MOST_CHANGES])
