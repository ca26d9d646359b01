"""What the program as a whole says to a patch: who calls whom, and which directives it has."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.walk import parts_of, statements_in

HMPP_MODELS = ir.Model.HMPP, ir.Model.HMPPCG


def names_in(block: ir.Block) -> Iterator[ir.Name]:
    return (part for part in parts_of(block) if isinstance(part, ir.Name))


def variable_of(place: ir.Expression) -> ir.Name | None:
    """The variable of which a place is a part, unless a pointer leads there."""
    while isinstance(place, ir.Index | ir.Member):
        place = place.array if isinstance(place, ir.Index) else place.record
    return place if isinstance(place, ir.Name) else None


class Whole:
    def __init__(self, study: ProgramQueries) -> None:
        self._study, self._program = study, study.program

    def definition(self, function: FunctionId) -> Definition:
        return self._study.definition(*function)

    def called_from(self, unit_id: str, block: ir.Block) -> list[FunctionId]:
        """All the functions that some statements may run, at any depth."""
        calls = (each for each in statements_in(block) if isinstance(each, ir.Call))
        keys = (call.callee for call in calls if isinstance(call.callee, str))
        first = [each for key in keys for each in self._program.definitions(unit_id, key)]
        return _closure(first, self._program.callees)

    def calls_leading_to(self, function: FunctionId) -> Iterator[tuple[Definition, ir.Span]]:
        """Each call under which a function may run, with the function that makes it."""
        callers = self._program.callers
        for callee in _closure([function], callers.__getitem__):
            for caller in callers[callee]:
                for edge in self._program.functions[caller].calls:
                    if callee in self._program.definitions(caller[0], edge.callee):
                        yield self.definition(caller), edge.span

    @cached_property
    def directives(self) -> list[tuple[FunctionId, ir.Directive]]:
        """Each with its function. A unit's own directive goes with its first function."""
        found: list[tuple[FunctionId, ir.Directive]] = []
        units = set()
        for function in self._program.functions:
            definition = self.definition(function)
            if definition.unit_id not in units:
                units.add(definition.unit_id)
                found += ((function, each) for each in definition.unit.directives)
            found += ((function, each) for each in definition.function.directives)
        return found

    @cached_property
    def addressed(self) -> set[ir.Variable]:
        """The static variables to which some code makes a pointer or a reference."""
        places = (
            variable_of(part.place)
            for function in self._program.functions
            for part in parts_of(self.definition(function).function.body)
            if isinstance(part, ir.AddressOf)
        )
        return {n.variable for n in places if n and n.variable.storage is ir.Storage.STATIC}


def _closure(
    first: Iterable[FunctionId], following: Callable[[FunctionId], Iterable[FunctionId]]
) -> list[FunctionId]:
    found = list(dict.fromkeys(first))
    seen = set(found)
    for function in found:
        new = [each for each in dict.fromkeys(following(function)) if each not in seen]
        seen.update(new)
        found += new
    return found
