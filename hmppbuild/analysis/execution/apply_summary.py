"""Executes what is known only by its effects: a large or unseen callee, or opaque code."""

from hmppbuild import ir
from hmppbuild.analysis.execution.expressions import Evaluator
from hmppbuild.analysis.execution.machine import Machine
from hmppbuild.analysis.execution.sections import ArrayView
from hmppbuild.analysis.ipa.library_effects import external_effects
from hmppbuild.analysis.ipa.propagate import Callee
from hmppbuild.analysis.ipa.summary import Anywhere, ArgumentTarget, Effects, ModRef
from hmppbuild.analysis.symbolic.addresses import (
    ANYWHERE,
    CONSTANT,
    EVERYTHING,
    SHAPE,
    Address,
    Value,
)
from hmppbuild.analysis.symbolic.polynomials import Poly

Actual = ArrayView | Poly | None
"""What a pointer argument designates, or an integer's value."""
_ANYWHERE = ArrayView(Address(ANYWHERE, (), ir.VOID), exact=False)
_EVERYTHING = ArrayView(Address(EVERYTHING, (), ir.VOID), exact=False)


class Summarised:
    def __init__(self, machine: Machine, evaluator: Evaluator) -> None:
        self._machine = machine
        self._evaluator = evaluator
        self._layout = evaluator.layout

    def call(self, call: ir.Call, key: str, callee: Callee | None, actuals: list[Actual]) -> Value:
        """Return the call's result."""
        if callee:
            self.apply(callee.effects, call, actuals, (call.name,))
        elif call.outputs is not None:
            self._pure(call, call.outputs, actuals)
        else:
            self.apply(external_effects(key, call.name, call.span, len(actuals)), call, actuals)
        return self._machine.memory.unknown(call.result.type) if call.result else None

    def apply(
        self,
        effects: Effects,
        at: ir.Call | ir.Opaque,
        actuals: list[Actual],
        path: tuple[str, ...] = (),
    ) -> None:
        """Record all that may happen, with every read before any write."""
        machine = self._machine
        touched = [
            (touch.write, section)
            for touch in effects.touches
            if touch.write or machine.trace
            for section in self._sections(touch, actuals, effects.reshapes)
        ]
        if any(event.reaches_globals for event in effects.events):
            touched += [(False, _EVERYTHING), (True, _EVERYTHING)]
        first = len(machine.trace.accesses) if machine.trace else 0
        for write, section in sorted(touched, key=lambda pair: pair[0]):
            if write:
                machine.write(section, None, at.span)
                machine.obstacles += section is _ANYWHERE
            else:
                machine.record(section, False, at.span, None)
        if machine.trace and machine.at_top and isinstance(at, ir.Call):
            for access in machine.trace.accesses[first:]:
                access.via = at
        for event in effects.events:
            machine.record_event(event, at.span, path)

    def _sections(self, touch: ModRef, actuals: list[Actual], reshapes: bool) -> list[ArrayView]:
        target, layout = touch.target, self._layout
        if isinstance(target, Anywhere):
            return [_ANYWHERE]
        if isinstance(target, ArgumentTarget):
            actual = actuals[target.position] if target.position < len(actuals) else None
            if not isinstance(actual, ArrayView):
                lost = target.position < len(actuals) and self._machine.in_c and actual is None
                return self._sections(ModRef(Anywhere(), touch.write), [], False) if lost else []
            spread = target.spread
        else:
            actual, spread = self._evaluator.places.named(target), False
            actual = actual._replace(address=actual.address._replace(named=0))
        whole = actual.address
        if whole.root is CONSTANT:
            return []
        pointer_only = not whole.steps and whole.type is ir.VOID
        if spread or pointer_only:
            sections = [layout.around(actual, whole_object=self._machine.in_c)]
        else:
            sections = [layout.elements(actual)._replace(exact=False)]
        deferred = isinstance(whole.type, ir.ArrayType) and whole.type.lower is None
        if deferred and (reshapes or not touch.write):
            sections.append(ArrayView(whole.then(SHAPE, ir.LONG), exact=False))
        return sections

    def _pure(self, call: ir.Call, outputs: tuple[int, ...], actuals: list[Actual]) -> None:
        """A pure procedure may read any global, and write through the pointers in its outputs."""
        self._machine.record(_EVERYTHING, False, call.span, None)
        touches = [ModRef(ArgumentTarget(n, spread=True), write=False) for n in range(len(actuals))]
        for position in outputs:
            touches.append(ModRef(ArgumentTarget(position, spread=True), write=True))
            output = actuals[position] if position < len(actuals) else None
            if isinstance(output, ArrayView) and not isinstance(
                ir.scalar_of(output.address.type), ir.IntegerType | ir.FloatType | ir.BooleanType
            ):
                touches.append(ModRef(Anywhere(), write=True))
        self.apply(Effects(tuple(touches)), call, actuals)
