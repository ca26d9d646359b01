"""What statements read and write, callees included, member by member. In doubt they use more.

It reads each function's text once and executes nothing, so it can take in a whole program.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.library import Behaviour, TransferPhase
from hmppbuild.analysis.ipa.library_effects import confined_function
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.walk import expressions_of, operands_of, statements_in
from hmppbuild.transform.data_region.model import Activity
from hmppbuild.transform.data_region.paths import (
    Path,
    Redirections,
    in_caller,
    is_strided,
    paths_of,
    targets_of,
)

_MOST_FUNCTIONS = 1000
_FROM_MPI = re.compile(r"module `mpi(_f08)?`|from `mpif\.h`")


class Use(NamedTuple):
    path: Path
    write: bool
    array: bool = False
    """The path is that of an array which is subscripted."""
    deep: bool = False
    """All that can be reached from it is used too."""
    moves: bool = False
    """The storage is freed or replaced."""
    lasting: bool = False
    """It goes on after the call has returned, as a non-blocking message does."""


@dataclass(slots=True)
class Usage:
    uses: dict[Use, None] = field(default_factory=dict)
    activities: set[Activity] = field(default_factory=set)
    doubts: dict[str, None] = field(default_factory=dict)

    def add(self, paths: list[Path], write: bool, **kind: bool) -> None:
        self.uses.update({Use(path.whole, write, **kind): None for path in paths})


class Users:
    def __init__(self, study: ProgramQueries) -> None:
        self._study = study
        self._functions: dict[FunctionId, Usage | None] = {}

    def of_block(self, unit_id: str, block: ir.Block) -> Usage:
        """In the names that hold as the statements begin."""
        usage, redirections = Usage(), Redirections(block)
        for statement in statements_in(block):
            self._statement(unit_id, statement, usage)
        usage.uses = {
            use._replace(path=path.whole): None
            for use in usage.uses
            for path in redirections.resolve(use.path)
        }
        return usage

    def of_header(self, statement: ir.If | ir.Switch | ir.Loop) -> Usage:
        usage = Usage()
        for expression in expressions_of(statement):
            _read(expression, usage)
        return usage

    def of_arguments(self, call: ir.Call) -> Usage:
        usage = Usage()
        for argument in call.arguments:
            _read(argument, usage)
            if isinstance(argument, ir.AddressOf) and is_strided(argument.place):
                copied = f"`{argument.place.span.text}` is strided, so the host may pass a copy"
                usage.doubts[copied] = None
        return usage

    def _statement(self, unit_id: str, statement: ir.Statement, usage: Usage) -> None:
        written: tuple[ir.Place, ...] = ()
        match statement:
            case ir.Assign(target=place) | ir.Associate(pointer=place):
                written = (place,)
            case ir.InputOutput():
                written = statement.writes
                usage.activities.add(Activity.INPUT_OUTPUT)
            case ir.Reshape(target=place):
                usage.add(paths_of(place), True, deep=True, moves=not statement.keeps_values)
                return
            case ir.Loop():
                usage.activities.add(Activity.LOOP)
                counted = statement.control
                written = (counted.index,) if isinstance(counted, ir.Counted) else ()
            case ir.Call():
                self._call(unit_id, statement, usage)
            case ir.Opaque():
                # Of MPI's module or header only constants and routines of known behaviour are used.
                if not _FROM_MPI.search(statement.what):
                    usage.doubts[f"it uses {statement.what}"] = None
                for place in statement.places:
                    usage.add(paths_of(place), True, deep=True)
        for expression in expressions_of(statement):
            if any(expression is place for place in written):
                _touch(next(p for p in written if p is expression), usage, write=True)
            elif not (isinstance(statement, ir.Associate) and isinstance(expression, ir.Place)):
                _read(expression, usage)
        if isinstance(statement, ir.Assign) and statement.value is statement.target:
            _read(statement.value, usage)

    def _call(self, unit_id: str, call: ir.Call, usage: Usage) -> None:
        key = call.callee if isinstance(call.callee, str) else ""
        definitions = self._study.program.definitions(unit_id, key)
        if key in ("exit", "quick_exit") and self._has_exit_handler:
            usage.doubts["it may exit, and then a handler runs on the host"] = None
        if not definitions:
            _external(key, call, usage)
        elif call.result and isinstance(call.result.type, ir.PointerType):
            usage.doubts[f"`{call.name}` returns a pointer, which is not followed"] = None
        for name in definitions:
            inner = self._function(name)
            if inner is None:
                usage.doubts[f"`{call.name}` is recursive, or one callee too many to follow"] = None
                continue
            callee = self._study.definition(*name).function
            usage.activities |= inner.activities
            usage.doubts.update(inner.doubts)
            for use in inner.uses:
                for path in in_caller(use.path, call, callee):
                    usage.uses[use._replace(path=path.whole)] = None

    @cached_property
    def _has_exit_handler(self) -> bool:
        calls = (edge for each in self._study.program.functions.values() for edge in each.calls)
        return any(edge.callee in ("atexit", "on_exit", "at_quick_exit") for edge in calls)

    def _function(self, name: FunctionId) -> Usage | None:
        if name not in self._functions and len(self._functions) < _MOST_FUNCTIONS:
            self._functions[name] = None
            self._functions[name] = self.of_block(
                name[0], self._study.definition(*name).function.body
            )
        return self._functions.get(name)


def _external(key: str, call: ir.Call, usage: Usage) -> None:
    known = confined_function(key)
    posts = bool(known and known.transfer and known.transfer.phase is TransferPhase.POST)
    known = None if known and known.keeps and not posts else known
    if known and known.behaviour is Behaviour.INPUT_OUTPUT:
        usage.activities.add(Activity.INPUT_OUTPUT)
    elif known and known.behaviour is Behaviour.MESSAGES:
        usage.activities.add(Activity.MESSAGES)
    elif not known:
        usage.activities.add(Activity.UNSEEN_CALL)
        what = f"`{call.name}`, whose source was not seen" if key else f"the pointer `{call.name}`"
        usage.doubts[f"it calls {what}"] = None
    for position, argument in enumerate(call.arguments):
        if isinstance(argument.type, ir.PointerType):
            targets = targets_of(argument)
            write = known.writes_through(position) if known else True
            kind = {
                "deep": not known or known.parameter(position).deep,
                "moves": bool(known and known.frees == position),
                "lasting": posts,
            }
            if not (write and known and known.parameter(position).fills):
                usage.add(targets, False, **kind)
            if write:
                usage.add(targets, True, **kind)


def _read(expression: ir.Expression, usage: Usage) -> None:
    if isinstance(expression, ir.Place):
        _touch(expression, usage, write=False)
    elif isinstance(expression, ir.AddressOf):
        _locate(expression.place, usage)
    elif isinstance(expression, ir.Bound):
        _locate(expression.array, usage)
    else:
        for operand in operands_of(expression):
            _read(operand, usage)


def _touch(place: ir.Place, usage: Usage, write: bool) -> None:
    _locate(place, usage)
    array = place
    while isinstance(array, ir.Member) and not isinstance(array.type, ir.ArrayType):
        array = array.record
    shifted = isinstance(array, ir.Dereference) and not isinstance(array.pointer, ir.Place)
    if shifted or isinstance(array, ir.Index) or isinstance(array.type, ir.ArrayType):
        usage.add(paths_of(array), write, array=True)
    record = isinstance(ir.scalar_of(place.type), ir.RecordType)
    usage.add(paths_of(place), write, deep=record and _may_hold_allocatables(place))


def _may_hold_allocatables(place: ir.Place) -> bool:
    type_ = ir.scalar_of(place.type)
    return isinstance(type_, ir.RecordType) and type_.size is None


def _locate(place: ir.Place, usage: Usage) -> None:
    """Read the subscripts and pointers that lead to a place."""
    if isinstance(place, ir.Dereference):
        _read(place.pointer, usage)
    elif operands := operands_of(place):
        holder, *subscripts = operands
        assert isinstance(holder, ir.Place)
        _locate(holder, usage)
        for subscript in subscripts:
            _read(subscript, usage)
