"""Executes what is known only by its effects: a large or unseen callee, or opaque code."""

from hmppbuild import ir
from hmppbuild.analysis.execution.expressions import Evaluator
from hmppbuild.analysis.execution.machine import Machine
from hmppbuild.analysis.execution.sections import ArrayView
from hmppbuild.analysis.execution.summary_paths import ANY_STORAGE, Actual, SummaryPaths
from hmppbuild.analysis.ipa.library_effects import external_effects
from hmppbuild.analysis.ipa.propagate import Callee
from hmppbuild.analysis.ipa.summary import UNKNOWN_STORAGE, Effects, ModRef, pointee
from hmppbuild.analysis.symbolic.addresses import (
    EVERYTHING,
    Address,
    Value,
)

_EVERYTHING = ArrayView(Address(EVERYTHING, (), ir.VOID), exact=False)


class Summarised:
    """Records a summary's touches and events as those of the statement that it stands for."""

    def __init__(self, machine: Machine, evaluator: Evaluator) -> None:
        self._machine = machine
        self._evaluator = evaluator
        self._layout = evaluator.layout

    def call(self, call: ir.Call, key: str, callee: Callee | None, actuals: list[Actual]) -> Value:
        """Return the call's result."""
        if callee:
            self.apply(callee.effects, call, actuals, (call.name,), callee.parameters)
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
        parameters: tuple[ir.Variable, ...] = (),
    ) -> None:
        """Record all that may happen, with every read before any write."""
        machine = self._machine
        arguments = at.arguments if isinstance(at, ir.Call) else ()
        paths = SummaryPaths(machine, self._evaluator, actuals, arguments, parameters)
        touched = [
            (touch.write, section)
            for touch in effects.touches
            if touch.write or machine.trace
            for section in paths.views(touch, effects.reshapes)
        ]
        if any(event.reaches_globals for event in effects.events):
            touched += [(False, _EVERYTHING), (True, _EVERYTHING)]
        first = len(machine.trace.accesses) if machine.trace else 0
        for write, section in sorted(touched, key=lambda pair: pair[0]):
            if write:
                machine.write(section, None, at.span)
                machine.obstacles += section is ANY_STORAGE
            else:
                machine.record(section, False, at.span, None)
        if machine.trace and machine.at_top and isinstance(at, ir.Call):
            for access in machine.trace.accesses[first:]:
                access.via = at
        for event in effects.events:
            machine.record_event(event, at.span, path)

    def _pure(self, call: ir.Call, outputs: tuple[int, ...], actuals: list[Actual]) -> None:
        """A pure procedure may read any global, and write through the pointers in its outputs."""
        self._machine.record(_EVERYTHING, False, call.span, None)
        touches = [ModRef(pointee(n, spread=True), write=False) for n in range(len(actuals))]
        for position in outputs:
            touches.append(ModRef(pointee(position, spread=True), write=True))
            output = actuals[position] if position < len(actuals) else None
            if isinstance(output, ArrayView) and not isinstance(
                ir.scalar_of(output.address.type), ir.IntegerType | ir.FloatType | ir.BooleanType
            ):
                touches.append(ModRef(UNKNOWN_STORAGE, write=True))
        self.apply(Effects(tuple(touches)), call, actuals)
