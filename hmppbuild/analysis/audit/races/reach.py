"""The bodies that a call can lead to, for the directives and the locks in them."""

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Callees, Definition
from hmppbuild.analysis.ipa.library_effects import confined_function
from hmppbuild.ir.walk import calls_in

_MOST_BODIES = 200


class Reach:
    """Finds the function bodies that a call can run, directly or through further calls."""

    def __init__(self, callees: Callees) -> None:
        self._callees = callees
        self._found: dict[tuple[str, object], tuple[list[Definition], bool]] = {}
        self._mentions: dict[tuple[str, object], str] = {}

    def body(self, caller: Definition, call: ir.Call) -> Definition | None:
        if not isinstance(call.callee, str):
            return None
        callee = self._callees.describe(caller.unit_id, call.callee)
        if callee is None or callee.size is None:
            return None
        return self._callees.definition(caller.unit_id, call.callee)

    def bodies(self, caller: Definition, call: ir.Call) -> list[Definition]:
        return self._closure(caller, call)[0]

    def mentions(self, caller: Definition, call: ir.Call) -> str:
        """The names of all that a call may call, and the lines that OpenMP would add there."""
        key = caller.unit_id, call.callee
        if key not in self._mentions:
            bodies = [each.function for each in self.bodies(caller, call)]
            texts = {inner.name for each in bodies for inner in calls_in(each.body)}
            texts |= {span.text for each in bodies for span in each.left_out}
            self._mentions[key] = "\n".join(texts | {call.name})
        return self._mentions[key]

    def is_unseen(self, caller: Definition, call: ir.Call) -> bool:
        """Whether it leads to a function that has no source and is no known library's."""
        calls = [(caller, call)]
        calls += [(b, c) for b in self.bodies(caller, call) for c in calls_in(b.function.body)]
        return any(
            not isinstance(inner.callee, str)
            or not (
                confined_function(inner.callee)
                or self._callees.describe(outer.unit_id, inner.callee)
            )
            for outer, inner in calls
        )

    def is_whole(self, caller: Definition, call: ir.Call) -> bool:
        """Whether `bodies` has all that the call can run of the user's code."""
        return self._closure(caller, call)[1]

    def _closure(self, caller: Definition, call: ir.Call) -> tuple[list[Definition], bool]:
        key = caller.unit_id, call.callee
        if key not in self._found:
            found: dict[tuple[str, str], Definition] = {}
            pending, is_whole = [(caller, call)], True
            while pending and len(found) < _MOST_BODIES:
                outer, inner = pending.pop()
                body = self.body(outer, inner)
                if body is None and isinstance(inner.callee, str):
                    is_whole &= self._callees.describe(outer.unit_id, inner.callee) is None
                elif body and body.id not in found:
                    found[body.id] = body
                    pending += ((body, each) for each in calls_in(body.function.body))
            self._found[key] = list(found.values()), is_whole and not pending
        return self._found[key]
