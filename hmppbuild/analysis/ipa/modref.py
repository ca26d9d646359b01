"""A function's own effects, found without regard to the order of its statements."""

from collections.abc import Iterable
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis import limits
from hmppbuild.analysis.directives.device_data import lends_data
from hmppbuild.analysis.events import Event, EventKind
from hmppbuild.analysis.ipa.library import Behaviour, library_function
from hmppbuild.analysis.ipa.over_limit import escaping_from, given_up
from hmppbuild.analysis.ipa.summary import (
    Anywhere,
    ArgumentTarget,
    CallEdge,
    Effects,
    FunctionSummary,
    ModRef,
    Target,
    UnitSummary,
)
from hmppbuild.analysis.jumps import irregular_targets
from hmppbuild.ir.walk import blocks_of, expressions_of, operands_of, statements_in

Targets = dict[Target, None]
"""A set that keeps its order."""
_ANYWHERE: Targets = {Anywhere(): None}
_PARTS = ir.Index, ir.Member, ir.Dereference
_JUMPS = ir.Goto | ir.Break | ir.Continue | ir.Return | ir.Label | ir.Case


def summarise(unit: ir.Unit) -> UnitSummary:
    functions, statements = [], 0
    for function in unit.functions:
        collector = _Collector(function, unit.language)
        statements += len(collector.statements)
        try:
            functions.append(collector.summary())
        except (limits.LimitError, RecursionError) as error:
            excess = str(error if isinstance(error, limits.LimitError) else _too_deep())
            summary = _Collector(given_up(function, excess), unit.language).summary()
            functions.append(replace(summary, excess=excess))
    holds = lends_data(unit)
    return UnitSummary(
        tuple(functions), escaping_from(unit, functions), True, unit.language, statements, holds
    )


def _too_deep() -> limits.LimitError:
    return limits.exceeded("an expression is nested deeper than", limits.EXPRESSION_DEPTH, "levels")


def spread(targets: Iterable[Target]) -> Targets:
    return {replace(t, spread=True) if isinstance(t, ArgumentTarget) else t: None for t in targets}


class _Collector:
    def __init__(self, function: ir.Function, language: ir.Language) -> None:
        self._function = function
        self._in_c = language is ir.Language.C
        self.statements = list(statements_in(function.body))
        self._positions = {parameter: n for n, parameter in enumerate(function.parameters)}
        self._touches: dict[ModRef, None] = {}
        self._events: dict[tuple[EventKind, bool], Event] = {}
        self._names_read: set[str] = set()
        self._calls: list[CallEdge] = []
        self._reshapes = False
        self._pointees: dict[ir.Variable, Targets] = {
            parameter: {ArgumentTarget(position): None}
            for parameter, position in self._positions.items()
            if parameter.storage is not ir.Storage.REFERENCE
        }

    def summary(self) -> FunctionSummary:
        function = self._function
        if len(self.statements) > limits.FUNCTION_STATEMENTS and not function.failure:
            raise limits.exceeded("it is longer than", limits.FUNCTION_STATEMENTS, "statements")
        self._follow_pointers()
        self._visit(function.body, _stops(function.body), 0, 0)
        for parameter in function.parameters:
            self._read_bounds(parameter.type)
        # A pointer may lead to a TARGET dummy even where it could not to the actual argument.
        targets = [
            p for p in function.parameters if p.addressable and p.storage is ir.Storage.REFERENCE
        ]
        for write in (False, True):
            if self._calls or ModRef(Anywhere(), write) in self._touches:
                for parameter in targets:
                    self._touch(self._outliving(parameter), write)
        followable = not (function.failure or targets or irregular_targets(function.body))
        return FunctionSummary(
            function.key,
            tuple(parameter.key for parameter in function.parameters),
            Effects(tuple(self._touches), tuple(self._events.values()), self._reshapes),
            tuple(self._calls),
            sum(not isinstance(s, ir.Declare) for s in self.statements) if followable else None,
            function.internal,
            function.replaceable,
            any(isinstance(statement, ir.Loop) for statement in self.statements),
        )

    def _follow_pointers(self) -> None:
        """Find all that each local pointer is ever made to designate."""
        changed = True
        while changed:
            changed = False
            for statement in self.statements:
                match statement:
                    case ir.Assign(target=ir.Name(variable=pointer), value=value):
                        if not isinstance(pointer.type, ir.PointerType):
                            continue
                        found = self._designated(value)
                    case ir.Call(result=ir.Name(variable=pointer), callee=callee):
                        known = library_function(callee) if isinstance(callee, str) else None
                        found = {} if known and known.is_fresh else _ANYWHERE
                    case _:
                        continue
                pointees = self._pointees.setdefault(pointer, {})
                changed |= not found.keys() <= pointees.keys()
                pointees.update(found)

    def _designated(self, pointer: ir.Expression) -> Targets:
        match pointer:
            case ir.AddressOf(place=place):
                return self._storage(place)
            case ir.Integer(value=0) | ir.Literal() | ir.FunctionAddress():
                return {}
            case ir.Binary(left=left) if isinstance(left.type, ir.PointerType):
                return spread(self._designated(left))
            case ir.Convert(operand=ir.Integer(value=0)):
                return {}
            case ir.Convert(operand=operand) if isinstance(operand.type, ir.PointerType):
                return spread(self._designated(operand))
            case ir.Select():
                return self._designated(pointer.then) | self._designated(pointer.otherwise)
            case ir.Name(variable=variable) if self._is_followed(variable):
                return dict(self._pointees.get(variable, {}))
        return _ANYWHERE

    def _is_followed(self, pointer: ir.Variable) -> bool:
        """Whether only this function's assignments set it. A Fortran callee can set a pointer."""
        return self._in_c and not (pointer.addressable or self._outliving(pointer))

    def _storage(self, place: ir.Place) -> Targets:
        match place:
            case ir.Name():
                return self._outliving(place.variable)
            case ir.Index():
                return self._storage(place.array)
            case ir.Member():
                return self._storage(place.record)
            case ir.Dereference():
                return self._designated(place.pointer)

    def _outliving(self, variable: ir.Variable) -> Targets:
        """The variable as a target, unless it is gone when the function returns."""
        position = self._positions.get(variable)
        if position is not None and variable.storage is ir.Storage.REFERENCE:
            return {ArgumentTarget(position, isinstance(variable.type, ir.ArrayType)): None}
        of_host = position is None and variable.owner not in (None, self._function.key)
        if (variable.storage is ir.Storage.STATIC or of_host) and not variable.constant:
            return {variable: None}
        return {}

    def _touch(self, targets: Iterable[Target], write: bool) -> None:
        for target in targets:
            self._touches[ModRef(target, write)] = None

    def _read(self, expression: ir.Expression, depth: int = 0) -> None:
        if isinstance(expression, ir.Name):
            if expression.variable.key not in self._names_read:
                self._names_read.add(expression.variable.key)
                self._touch(self._outliving(expression.variable), write=False)
        elif depth > limits.EXPRESSION_DEPTH:
            raise _too_deep()
        elif isinstance(expression, _PARTS):
            self._touch(self._storage(expression), write=False)
            self._locate(expression, depth)
        elif isinstance(expression, ir.AddressOf):
            self._locate(expression.place, depth)
        elif not isinstance(expression, ir.Integer):
            for operand in operands_of(expression):
                self._read(operand, depth + 1)

    def _locate(self, place: ir.Place, depth: int = 0) -> None:
        """Read what it takes to find a place."""
        if isinstance(place, ir.Name):
            return
        if depth > limits.EXPRESSION_DEPTH:
            raise _too_deep()
        operands = operands_of(place)
        if not isinstance(place, ir.Dereference):
            self._locate(place.array if isinstance(place, ir.Index) else place.record, depth + 1)
            operands = operands[1:]
        for operand in operands:
            self._read(operand, depth + 1)

    def _write(self, place: ir.Place) -> None:
        self._touch(self._storage(place), write=True)
        self._locate(place)

    def _read_bounds(self, type_: ir.Type) -> None:
        while isinstance(type_, ir.ArrayType | ir.PointerType):
            if isinstance(type_, ir.PointerType):
                type_ = type_.target
                continue
            for bound in (type_.lower, type_.extent):
                if bound is not None:
                    self._read(bound)
            type_ = type_.element

    def _visit(self, block: ir.Block, fatal: bool, depth: int, loops: int) -> None:
        if loops > limits.LOOP_DEPTH and not self._function.failure:
            raise limits.exceeded("its loops are nested deeper than", limits.LOOP_DEPTH, "levels")
        if depth > limits.STATEMENT_DEPTH and not self._function.failure:
            what = "its statements are nested deeper than"
            raise limits.exceeded(what, limits.STATEMENT_DEPTH, "levels")
        for statement in block:
            self._statement(statement, fatal)
            for inner in blocks_of(statement):
                stops = fatal or (isinstance(statement, ir.If) and _stops(inner))
                self._visit(inner, stops, depth + 1, loops + isinstance(statement, ir.Loop))

    def _statement(self, statement: ir.Statement, fatal: bool) -> None:
        written: tuple[ir.Place, ...] = ()
        match statement:
            case ir.Declare():
                self._read_bounds(statement.variable.type)
            case ir.Assign():
                self._write(statement.target)
                self._read(statement.value)
                return
            case ir.Call():
                self._call(statement, fatal)
            case ir.Loop(control=ir.Counted(index=index)):
                written = (index,)
            case ir.Reshape(target=place) | ir.Associate(pointer=place):
                self._reshapes = True
                written = (place,)
            case ir.Stop():
                self._note(EventKind.STOP, "`stop`", statement, fatal)
            case ir.InputOutput():
                written = statement.writes
                self._note(EventKind.INPUT_OUTPUT, f"`{statement.name}`", statement, fatal)
            case ir.Opaque():
                written = statement.places
                self._note(EventKind.OPAQUE, statement.what, statement, fatal)
                # It may stand for a whole body, or for a use of any parameter.
                for position in self._positions.values():
                    for write in (False, True):
                        self._touch([ArgumentTarget(position, spread=True)], write)
        for place in written:
            self._write(place)
        for expression in expressions_of(statement):
            self._read(expression)

    def _call(self, call: ir.Call, fatal: bool) -> None:
        arguments = tuple(
            tuple(self._designated(argument)) if isinstance(argument.type, ir.PointerType) else ()
            for argument in call.arguments
        )
        callee = call.callee if isinstance(call.callee, str) else ""
        self._calls.append(CallEdge(callee, call.name, call.span, arguments, fatal))

    def _note(self, kind: EventKind, what: str, statement: ir.Statement, fatal: bool) -> None:
        self._events.setdefault((kind, fatal), Event(kind, what, statement.span, fatal=fatal))


def _stops(block: ir.Block) -> bool:
    """Whether every way through a block ends the program."""
    for number, statement in enumerate(block):
        callee = statement.callee if isinstance(statement, ir.Call) else None
        known = library_function(callee) if isinstance(callee, str) else None
        if isinstance(statement, ir.Stop) or (known and known.behaviour is Behaviour.STOPS):
            return not any(isinstance(each, _JUMPS) for each in statements_in(block[:number]))
    return False
