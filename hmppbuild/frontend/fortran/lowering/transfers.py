"""Input and output statements."""

from __future__ import annotations

from collections.abc import Sequence

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import arrays, constructors, expressions, fallback, places
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Namelist
from hmppbuild.frontend.fortran.lowering.values import StoredValue, Unsupported, Value

_JUMPS = ("err", "end", "eor")
_RESULTS = ("iostat", "iomsg", "size", "newunit", "id")
_QUESTIONS = ("unit", "file", "id")


def transfer(context: FortranContext, statement: syntax.Statement) -> None:
    _Transfer(context, statement.name).lower(statement)


class _Transfer:
    def __init__(self, context: FortranContext, name: str) -> None:
        self._context = context
        self._name = name
        self._writes: list[ir.Place] = []

    def lower(self, statement: syntax.Statement) -> None:
        context = self._context
        reads: list[ir.Expression] = []
        labels = []
        for position, node in enumerate(statement.controls):
            keyword = "fmt" if position else "unit"
            if isinstance(node, syntax.Keyword):
                keyword, node = node.name, node.value
            if not isinstance(node, syntax.Constant):
                reads += self._control(keyword, node)
            elif keyword in _JUMPS:
                labels.append(node.text.lstrip("0"))
        reads += self._items(statement.items)
        outcome = context.temporary("iostat", ir.INT, is_declared=True) if labels else None
        # A later item's subscripts may be what an earlier one has set.
        roots = (places.root_of(place) for place in self._writes)
        varying = {root.variable for root in roots if isinstance(root, ir.Name)}
        for place in self._writes:
            names = (each for each in places.places_in(place) if isinstance(each, ir.Name))
            varying.update(
                each.variable for each in names if each.variable.storage is ir.Storage.TEMPORARY
            )
            inner = list(places.places_in(place))[1:]
            reads += (places.widened(each, varying) for each in inner if not self._is_set(each))
        writes = [places.widened(place, varying) for place in self._writes]
        writes += [outcome] if outcome else []
        context.emit(ir.InputOutput(self._name, tuple(reads), tuple(writes), context.header))
        for number, label in enumerate(labels, 1):
            assert outcome
            taken = ir.Binary(ir.Operator.EQUAL, outcome, ir.Integer(number, ir.INT), ir.BOOLEAN)
            context.jump_if(taken, label)

    def _is_set(self, place: ir.Place) -> bool:
        return isinstance(place, ir.Name) and place in self._writes

    def _control(self, keyword: str, node: syntax.Node) -> list[ir.Expression]:
        context = self._context
        if isinstance(node, syntax.Identifier) and isinstance(context.lookup(node.name), Namelist):
            members = fallback.places_named(context, node)
            members += tuple(
                ir.Dereference(each, each.type.target, each.span)
                for each in members
                if isinstance(each.type, ir.PointerType)
            )
            self._writes += members if self._name == "read" else ()
            return [] if self._name == "read" else [*members]
        value = expressions.lower(context, node)
        is_answer = keyword not in _QUESTIONS if self._name == "inquire" else keyword in _RESULTS
        is_internal = keyword == "unit" and self._name == "write" and value.typing.is_character
        if (is_answer or is_internal) and isinstance(value, StoredValue):
            return self._set(value)
        return arrays.read_whole(context, value)

    def _set(self, value: Value) -> list[ir.Expression]:
        if not isinstance(value, StoredValue):
            raise Unsupported("input to what is not a variable")
        self._writes.append(value.place)
        return arrays.read_whole(self._context, value)[1:] if value.rank else [*(value.part or ())]

    def _items(self, nodes: Sequence[syntax.Node]) -> list[ir.Expression]:
        reads: list[ir.Expression] = []
        for node in nodes:
            if isinstance(node, syntax.Iteration):
                reads += self._repeat(node)
                continue
            value = expressions.lower(self._context, node)
            self._check_defined(value)
            reads += (
                self._set(value)
                if self._name == "read"
                else arrays.read_whole(self._context, value)
            )
        return reads

    def _repeat(self, node: syntax.Iteration) -> list[ir.Expression]:
        context, index = self._context, expressions.variable(self._context, node.index).place
        if not isinstance(index, ir.Name):
            raise Unsupported("an implied DO whose index is not a plain variable")
        control = constructors.counted(context, index, node.range)
        self._writes.append(index)
        return constructors.implied_do(context, control, lambda: self._items(node.items))

    def _check_defined(self, value: Value) -> None:
        """A derived type may bring procedures of its own for input and output."""
        typing = value.typing
        if not (typing.derived or typing.is_unknown):
            return
        names = [f"{self._name.replace('print', 'write')}({x}formatted)" for x in ("", "un")]
        lineage = typing.derived.lineage() if typing.derived else ()
        is_bound = any(
            each.name in names for type_ in lineage for each in type_.definition.generics
        )
        if is_bound or any(map(self._context.lookup, names)):
            raise Unsupported("input or output by a derived type's own procedure")
