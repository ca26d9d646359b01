"""The call graph of all the units of a report."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.ipa.summary import CallEdge, FunctionSummary, UnitSummary
from hmppbuild.ir.units import MAIN_KEYS
from hmppbuild.ir.walk import calls_in

FunctionId = tuple[str, str]
"""A unit's id, and a key: a definition in that unit, or a name that it calls."""


class CallGraph:
    """Who calls whom by name. `PointsTo.targets` adds the calls through procedure pointers."""

    def __init__(self, units: Mapping[str, UnitSummary]) -> None:
        self.units = units
        self.functions: dict[FunctionId, FunctionSummary] = {}
        self._exported: dict[str, list[FunctionId]] = {}
        for unit in sorted(units):
            for function in units[unit].functions:
                self.functions[unit, function.key] = function
                if not function.internal:
                    self._exported.setdefault(function.key, []).append((unit, function.key))
        self.callers: dict[FunctionId, dict[FunctionId, None]] = {f: {} for f in self.functions}
        for caller in self.functions:
            for callee in self.callees(caller):
                self.callers[callee][caller] = None

    @cached_property
    def mains(self) -> list[FunctionId]:
        """The main programs. A library has none."""
        return [function for function in self.functions if function[1] in MAIN_KEYS]

    @cached_property
    def escaping(self) -> set[str]:
        """The keys of the functions that may be called other than by name."""
        return {key for unit in self.units.values() for key in unit.escaping}

    def definitions(self, unit: str, key: str) -> list[FunctionId]:
        """All that a call from a unit may run; none if that could be something unseen."""
        own = self.functions.get((unit, key))
        found = [(unit, key)] if own and not own.replaceable else self._exported.get(key, [])
        return [] if all(self.functions[f].replaceable for f in found) else found

    def callees(self, function: FunctionId) -> list[FunctionId]:
        keys = dict.fromkeys(edge.callee for edge in self.functions[function].calls)
        return [callee for key in keys for callee in self.definitions(function[0], key)]

    def calls_of(self, callee: FunctionId) -> Iterator[tuple[FunctionId, CallEdge]]:
        """Each call of a function, with the function that makes it."""
        for caller in self.callers[callee]:
            for edge in self.functions[caller].calls:
                if callee in self.definitions(caller[0], edge.callee):
                    yield caller, edge

    def reachable_from(self, functions: Iterable[FunctionId]) -> list[FunctionId]:
        """The functions themselves, and all that they may call at any depth."""
        return closure(functions, self.callees)

    def leading_to(self, functions: Iterable[FunctionId]) -> list[FunctionId]:
        """The functions themselves, and all that may call them at any depth."""
        return closure(functions, self.callers.__getitem__)

    def called_from(self, unit: str, block: ir.Block) -> list[FunctionId]:
        """All the functions that some statements of a unit may run, at any depth."""
        keys = (call.callee for call in calls_in(block) if isinstance(call.callee, str))
        return self.reachable_from(f for key in keys for f in self.definitions(unit, key))


def closure(
    first: Iterable[FunctionId], following: Callable[[FunctionId], Iterable[FunctionId]]
) -> list[FunctionId]:
    """Some functions and all that follow from them, breadth first."""
    found = list(dict.fromkeys(first))
    seen = set(found)
    for function in found:
        new = [other for other in dict.fromkeys(following(function)) if other not in seen]
        seen.update(new)
        found += new
    return found
