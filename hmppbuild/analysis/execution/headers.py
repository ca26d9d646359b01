"""Works out from a loop's header which iterations run."""

from dataclasses import dataclass, field

from hmppbuild.analysis.execution.trace import LoopFrame, Missing
from hmppbuild.analysis.symbolic.conditions import (
    FALSE,
    TRUE,
    Condition,
    Test,
    all_of,
    any_of,
    at_least,
)
from hmppbuild.analysis.symbolic.polynomials import ONE, ZERO, Atom, AtomKind, Poly
from hmppbuild.analysis.symbolic.symbols import Symbols

_LONGEST_LOOP = 1 << 62


@dataclass(slots=True)
class Header:
    """Unless `missing` is set, iteration `k` runs exactly when `domain` holds for it."""

    missing: Missing | None = None
    domain: list[Condition] = field(default_factory=list)
    facts: list[Condition] = field(default_factory=list)
    last: Poly | None = None
    trips: Poly | None = None
    opened: dict[Atom, Poly] = field(default_factory=dict)
    """Values that could wrap around but do not, each with its plain form."""
    must_finish: bool = False
    """The above holds only because the loop has to end by this test; so not if it has an exit."""


def counted(symbols: Symbols, frame: LoopFrame, first: Poly, last: Poly, step: Poly) -> Header:
    """A Fortran DO loop."""
    counter, span = Poly.of(frame.counter), last - first
    if by := step.constant:
        room = span if by > 0 else -span
        return _limited(symbols, Header(), counter, room, Poly.of(abs(by)))
    rising = all_of((at_least(step, 1), at_least(span, step * counter)))
    falling = all_of((at_least(-step, 1), at_least(step * counter, span)))
    trips = symbols.derived("trips", (span, step), (0, None))
    return Header(domain=[any_of((rising, falling))], trips=trips)


def tested(symbols: Symbols, frame: LoopFrame, condition: Condition, at_end: bool) -> Header:
    """A loop that goes on while a condition holds, given for the present iteration."""
    header, counter = Header(), Poly.of(frame.counter)
    steady = [part for part in condition.conjuncts() if not part.varies >> frame.depth]
    tests = [part for part in condition.conjuncts() if part.varies >> frame.depth]
    if condition is FALSE:
        return Header(domain=[at_least(-counter)] if at_end else [], last=ZERO, trips=ZERO)
    if not tests or (at_end and (steady or len(tests) > 1)):
        return Header(Missing.STOP)
    for test in tests:
        limit = _limit(symbols, header, frame, test)
        if isinstance(limit, Missing):
            return Header(limit)
        room, step = limit
        if at_end:
            # The first iteration is free, and each later one depends on the test before it.
            room = symbols.maximum(room + step, ZERO)
        _limited(symbols, header, counter, room, step)
        if len(tests) == 1 and any((atom.high or 0) > _LONGEST_LOOP for atom in room.atoms()):
            header.facts.append(at_least(Poly.of(_LONGEST_LOOP), room))
    if header.must_finish and len(tests) > 1:
        return Header(Missing.STOP)
    entered = all_of(steady)
    if entered is not TRUE and header.trips is not None:
        header.domain.append(entered)
        header.trips = symbols.select(entered, header.trips, ZERO)
    return header


def _limited(symbols: Symbols, header: Header, counter: Poly, room: Poly, step: Poly) -> Header:
    """Add the bound `step * counter <= room`."""
    header.domain.append(at_least(room, step * counter))
    if step.constant:
        last = symbols.floor(room, step.constant)
        header.last = last if header.last is None else symbols.minimum(header.last, last)
        trips = symbols.maximum(last + 1, ZERO)
    else:
        header.facts.append(at_least(step, 1))
        header.must_finish = True
        trips = symbols.derived("trips", (room, step), (0, None))
    header.trips = trips if header.trips is None else symbols.minimum(header.trips, trips)
    return header


def _limit(
    symbols: Symbols, header: Header, frame: LoopFrame, test: Condition
) -> tuple[Poly, Poly] | Missing:
    """Write a test as `step * counter <= room`."""
    if test.test not in (Test.AT_LEAST_ZERO, Test.NOT_ZERO):
        return Missing.STOP
    moving = [atom for atom in test.poly.atoms() if atom.varies >> frame.depth]
    if len(moving) != 1:
        return Missing.STOP if frame.counter in moving else Missing.STEP
    if moving[0].form is AtomKind.WRAP:
        return _wrapping_limit(symbols, header, frame, test, moving[0])
    slope, start = test.poly.split(frame.counter)
    if moving[0] is not frame.counter or slope.varies >> frame.depth:
        return Missing.STEP
    if test.test is Test.AT_LEAST_ZERO:
        return Missing.STOP if (slope.constant or 0) > 0 else (start, -slope)
    if not slope.constant:
        return Missing.STEP
    # To step past the end would overflow, so a valid run meets it exactly.
    header.must_finish = True
    sign = 1 if slope.constant < 0 else -1
    return start * sign - 1, -slope * sign


def _wrapping_limit(
    symbols: Symbols, header: Header, frame: LoopFrame, test: Condition, value: Atom
) -> tuple[Poly, Poly] | Missing:
    """The same for a test of an unsigned or narrow value."""
    assert value.low is not None and value.high is not None
    factor, rest = test.poly.split(value)
    step, unwrapped_start = value.operands[0].split(frame.counter)
    if factor.constant not in (1, -1) or (step.varies | unwrapped_start.varies) >> frame.depth:
        return Missing.STEP
    start = symbols.wrap(unwrapped_start, value.low, value.high)
    end = -rest * factor
    by = step.constant
    if test.test is Test.NOT_ZERO:
        if by not in (1, -1):
            return Missing.STEP
        header.must_finish = True
        return symbols.wrap((end - start) * step, 0, value.modulus - 1) - 1, ONE
    rising = factor.constant == -1
    if by is not None and (by > 0) != rising:
        return Missing.STOP
    least, most = end.bounds()
    if rising:
        safe = by is not None and most is not None and most + by <= value.high
    else:
        safe = by is not None and least is not None and least + by >= value.low
    if not safe:
        # With a step that is a power of two, a value that once wraps never fails the test.
        endless = by is not None and not abs(by) & (abs(by) - 1)
        if not (endless or (rising and value.modulus >= 1 << 32)):
            return Missing.STOP
        header.must_finish = True
    header.opened[value] = start + step * Poly.of(frame.counter)
    return (end - start, step) if rising else (start - end, -step)
