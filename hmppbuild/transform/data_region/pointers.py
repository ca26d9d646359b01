"""Which paths may lead to the same storage, by all the pointer copies and calls of a program.

It is Andersen's analysis, with one node for each variable and for each member's name. Pointers that
come from code which was not seen are taken to be apart.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.ir.walk import expressions_of, statements_in, subexpressions
from hmppbuild.transform.data_region.initialisers import Initialiser, initialisers_in
from hmppbuild.transform.data_region.paths import (
    ANY,
    ELEMENT,
    TARGET,
    Path,
    copies_in,
    targets_of,
)

_SCALARS = ir.IntegerType, ir.FloatType, ir.BooleanType


class _Node(NamedTuple):
    """All the storage that is reached by the same last name and the steps after it."""

    name: ir.Variable | str | None
    """A variable, or a member's name."""
    depth: int


def _node(path: Path) -> _Node:
    steps = [step for step in path.steps if step != ELEMENT]
    pointers = [number for number, step in enumerate(steps) if step == TARGET]
    if not pointers:
        return _Node(path.variable, 0)
    steps = steps[: pointers[-1] + 1]
    members = [number for number, step in enumerate(steps) if step != TARGET]
    if members:
        return _Node(steps[members[-1]], len(steps) - members[-1] - 1)
    return _Node(path.variable, len(steps))


class Pointers:
    def __init__(self, study: ProgramQueries, language: ir.Language) -> None:
        self._study, self._language = study, language
        self._origins: dict[_Node, set[_Node]] = {}

    def may_share(self, one: Path, other: Path) -> bool:
        if TARGET not in one.steps + other.steps:
            return _overlap(one.variable, other.variable)
        ours, theirs = (self._origins_of(_node(path)) for path in (one, other))
        if not ours.isdisjoint(theirs) or _node(ANY) in ours | theirs:
            return True
        given, taken = self._given(ours), self._given(theirs)
        if any(not each.isdisjoint(theirs) for each in given.values()) or any(
            not each.isdisjoint(ours) for each in taken.values()
        ):
            return True
        # Two pointers cannot both have one item of one initialiser.
        if any(a != b and not given[a].isdisjoint(taken[b]) for a in given for b in taken):
            return True
        unknown = [self._is_preset(one, ours), self._is_preset(other, theirs)]
        return (
            all(unknown) or (unknown[0] and _is_fixed(theirs)) or (unknown[1] and _is_fixed(ours))
        )

    def may_be_passed_alike(self, one: Path, other: Path) -> bool:
        """Whether a caller that was not seen may hand in the same storage for both."""
        ours, theirs = (
            {self._unseen[each] for each in self._origins_of(_node(path)) if each in self._unseen}
            for path in (one, other)
        )
        return not ours.isdisjoint(theirs)

    def _is_preset(self, path: Path, origins: set[_Node]) -> bool:
        """Whether only a static variable's initialiser, which the IR lacks, can have set it."""
        names = (path.variable, *(each.name for each in origins))
        return (
            self._language is ir.Language.C
            and any(_is_static(each) for each in names)
            and not any(_is_source(each) and each not in self._sources for each in origins)
        )

    def _given(self, origins: set[_Node]) -> dict[tuple[int, int], set[_Node]]:
        """Each item of an initialiser that a pointer may have come from, with its own origins."""
        return {
            (number, item): self._origins_of(_node(address))
            for number, each in enumerate(self._initialisers)
            if any(node.name in each.members for node in origins)
            or not origins.isdisjoint(map(_node, each.tables))
            for item, address in enumerate(each.addresses)
        }

    @cached_property
    def _initialisers(self) -> list[Initialiser]:
        statements = [statement for _, statement in self._statements()]
        return list(initialisers_in(statements, self._language is ir.Language.C))

    @cached_property
    def _unseen(self) -> dict[_Node, ir.Type]:
        """The plain pointer parameters of the functions that nothing calls, with what they hold."""
        uncalled = (name for name, callers in self._study.program.callers.items() if not callers)
        return {
            _Node(each, 1): ir.scalar_of(each.type.target)
            for name in uncalled
            for each in self._study.definition(*name).function.parameters
            if isinstance(each.type, ir.PointerType) and not each.restrict
        }

    def _statements(self) -> Iterator[tuple[str, ir.Statement]]:
        for name in self._study.program.functions:
            for statement in statements_in(self._study.definition(*name).function.body):
                yield name[0], statement

    def _origins_of(self, node: _Node) -> set[_Node]:
        if node not in self._origins:
            found, pending = {node}, [node]
            while pending:
                fresh = self._sources.get(pending.pop(), set()) - found
                found |= fresh
                pending += fresh
            self._origins[node] = found
        return self._origins[node]

    @cached_property
    def _sources(self) -> dict[_Node, set[_Node]]:
        sources: dict[_Node, set[_Node]] = defaultdict(set)
        for unit_id, statement in self._statements():
            copies = [each for each in copies_in(statement) if TARGET in each[0].steps]
            if isinstance(statement, ir.Call):
                copies += self._passed(unit_id, statement)
            for path, source in copies:
                sources[_node(path)].add(_node(source))
                # Two pointers to one table of pointers share its entries, whoever sets them.
                if source != ANY and _is_table(statement):
                    entries = _node(path.then(TARGET)), _node(source.then(TARGET))
                    sources[entries[0]].add(entries[1])
                    sources[entries[1]].add(entries[0])
        for names in self._unions():
            for name in names:
                sources[_Node(name, 1)].update(_Node(each, 1) for each in names - {name})
        return {node: each for node, each in sources.items() if each}

    def _unions(self) -> Iterable[set[str]]:
        """The names of the pointer members that share their storage."""
        names = defaultdict(set)
        for _, statement in self._statements():
            for part in (p for each in expressions_of(statement) for p in subexpressions(each)):
                if (
                    isinstance(part, ir.Member)
                    and part.cell
                    and isinstance(part.type, ir.PointerType)
                ):
                    names[part.record.type, part.cell].add(part.name)
        return names.values()

    def _passed(self, unit_id: str, call: ir.Call) -> list[tuple[Path, Path]]:
        result = [Path(call.result.variable, (TARGET,))] if call.result else []
        copies = []
        if not (callees := self._callees(unit_id, call)) and _gives_pointer(call):
            # As `realloc` and `bsearch` do, it may return what it was given.
            pointers = (each for each in call.arguments if isinstance(each.type, ir.PointerType))
            copies += [(result[0], source) for each in pointers for source in targets_of(each)]
        for name in callees:
            callee = self._study.definition(*name).function
            for parameter, argument in zip(callee.parameters, call.arguments, strict=False):
                if isinstance(parameter.type, ir.PointerType):
                    by_reference = parameter.storage is ir.Storage.REFERENCE
                    targets = [t.then(TARGET) if by_reference else t for t in targets_of(argument)]
                    copies += [(Path(parameter, (TARGET,)), each) for each in targets]
            if callee.result and not self._only_allocates(name, ()):
                copies += [(each, Path(callee.result, (TARGET,))) for each in result]
        return copies

    def _callees(self, unit_id: str, call: ir.Call) -> list[FunctionId]:
        program = self._study.program
        if isinstance(call.callee, str):
            return program.definitions(unit_id, call.callee)
        escaping = ((unit, key) for unit, each in program.units.items() for key in each.escaping)
        return [name for each in escaping for name in program.definitions(*each)]

    def _only_allocates(self, name: FunctionId, callers: tuple[FunctionId, ...]) -> bool:
        """Whether what it returns is new, since it knows of no other storage than its own."""
        function = self._study.definition(*name).function
        statements = list(statements_in(function.body))
        sources = (source.variable for each in statements for _, source in copies_in(each))
        calls = (each for each in statements if isinstance(each, ir.Call) and _gives_pointer(each))
        return (
            name not in callers
            and all(isinstance(each.type, _SCALARS) for each in function.parameters)
            and all(
                each and each.owner == function.key and each.storage is not ir.Storage.STATIC
                for each in sources
            )
            and all(
                self._only_allocates(callee, (*callers, name))
                for call in calls
                for callee in self._callees(name[0], call)
            )
        )


def _gives_pointer(call: ir.Call) -> bool:
    return call.result is not None and isinstance(call.result.type, ir.PointerType)


def _is_static(name: ir.Variable | str | None) -> bool:
    return isinstance(name, ir.Variable) and name.storage is ir.Storage.STATIC


def _is_fixed(origins: set[_Node]) -> bool:
    """Whether a static variable's initialiser could hold its address."""
    variables = (name for name, depth in origins if not depth and isinstance(name, ir.Variable))
    return any(_is_static(each) and each.addressable for each in variables)


def _is_source(node: _Node) -> bool:
    """Whether it is a variable itself, or what a call or a caller hands over."""
    variable = node.name
    return isinstance(variable, ir.Variable) and (
        not node.depth
        or (
            isinstance(variable.type, ir.PointerType)
            and node.depth == 1
            and variable.storage is not ir.Storage.STATIC
        )
    )


def _overlap(one: ir.Variable | None, other: ir.Variable | None) -> bool:
    """Whether COMMON or EQUIVALENCE lays two variables over each other."""
    if not (one and other and one != other and one.overlay and other.overlay):
        return False
    ends = [(each.overlay.offset, size_of(each.type)) for each in (one, other) if each.overlay]
    is_apart = any(
        first is not None and size is not None and start is not None and first + size <= start
        for (first, size), (start, _) in (ends, ends[::-1])
    )
    return one.overlay.block == other.overlay.block and not is_apart


def _is_table(statement: ir.Statement) -> bool:
    values = statement.arguments if isinstance(statement, ir.Call) else ()
    values += (statement.value,) if isinstance(statement, ir.Assign) else ()
    types = [value.type.target for value in values if isinstance(value.type, ir.PointerType)]
    # A `void *` may carry one.
    return any(isinstance(each, ir.PointerType | ir.OpaqueType) for each in types)
