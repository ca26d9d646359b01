"""Splits what a time loop runs into kernels and host statements, down through the calls."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import blocks_of, expressions_of, statements_in, variables_in
from hmppbuild.transform.data_region.model import Site
from hmppbuild.transform.data_region.paths import (
    Path,
    Redirections,
    in_caller,
    paths_of,
    targets_of,
)
from hmppbuild.transform.data_region.uses import Usage, Use, Users

_MOST_STATEMENTS = 20_000


class PartRole(Enum):
    KERNEL = auto()
    HOST = auto()
    TEST = auto()
    """What is read just before a branch or a call that is split further."""
    HEADER = auto()
    """Part of a header, where no directive can stand."""


@dataclass(eq=False, slots=True)
class Level:
    """The time loop's function, or one call on the way from it to a kernel."""

    definition: Definition
    redirections: Redirections
    caller: Level | None = None
    call: ir.Call | None = None
    _lifted: dict[Path, list[Path]] = field(default_factory=dict)

    @property
    def top(self) -> Level:
        return self.caller.top if self.caller else self

    def lift(self, path: Path) -> list[Path]:
        """The same storage, as it is named just before the time loop."""
        if path not in self._lifted:
            found = self.redirections.resolve(path)
            if self.caller and self.call:
                passed = (
                    p
                    for each in found
                    for p in in_caller(each, self.call, self.definition.function)
                )
                found = [lifted for each in passed for lifted in self.caller.lift(each)]
            self._lifted[path] = list(dict.fromkeys(each.whole for each in found))
        return self._lifted[path]


@dataclass(eq=False, frozen=True, slots=True)
class Part:
    statement: ir.Statement
    role: PartRole
    level: Level
    usage: Usage
    conditional: bool

    def uses(self) -> list[tuple[Use, Path]]:
        """Each in its own function's names, and then in the time loop's."""
        return [(use, path) for use in self.usage.uses for path in self.level.lift(use.path)]


class Scheduler:
    def __init__(self, study: ProgramQueries, is_kernel: Callable[[ir.Loop], bool]) -> None:
        self._study, self._is_kernel = study, is_kernel
        self._users = Users(study)
        self._leads: dict[FunctionId, bool] = {}
        self._usages: dict[int, Usage] = {}
        self._parts: list[Part] = []
        self._entered: set[Hashable] = set()
        self.split: list[ir.Loop] = []
        """The loops around the kernels of the latest schedule."""

    def parts(self, driver: Site) -> list[Part]:
        studied, loop = driver
        function = studied.definition.function
        inside = {id(each) for each in statements_in((loop.loop,))}
        outside = [each for each in statements_in(function.body) if id(each) not in inside]
        declared = {each.variable for each in outside if isinstance(each, ir.Declare)}
        named = variables_in(*(whole for each in outside for whole in expressions_of(each)))
        unset = {each for each in declared - named if isinstance(each.type, ir.PointerType)}
        self._parts, self.split, self._entered = [], [], set()
        self._block(
            (loop.loop,), Level(studied.definition, Redirections((loop.loop,), unset)), False
        )
        return self._parts

    def _block(
        self, block: ir.Block, level: Level, conditional: bool, header: bool = False
    ) -> None:
        for number, statement in enumerate(block):
            if isinstance(statement, ir.Declare | ir.Label | ir.Case):
                continue
            hoisted = header or _is_hoisted(statement, block[number + 1 :])
            self._statement(
                statement, level, conditional, PartRole.HEADER if hoisted else PartRole.HOST
            )

    def _statement(
        self, statement: ir.Statement, level: Level, conditional: bool, role: PartRole
    ) -> None:
        unit_id = level.definition.unit_id

        def add(role: PartRole, usage: Usage | None = None) -> None:
            if usage is None and id(statement) not in self._usages:
                self._usages[id(statement)] = self._users.of_block(unit_id, (statement,))
            usage = usage or self._usages[id(statement)]
            self._parts.append(Part(statement, role, level, usage, conditional))

        if isinstance(statement, ir.Loop) and self._is_kernel(statement):
            add(PartRole.KERNEL)
        elif isinstance(statement, ir.If | ir.Switch):
            add(PartRole.TEST, self._users.of_header(statement))
            for block in blocks_of(statement):
                self._block(block, level, True)
        elif not self._holds_kernel(unit_id, (statement,)):
            add(role)
        elif isinstance(statement, ir.Loop):
            self.split.append(statement)
            add(PartRole.HEADER, self._users.of_header(statement))
            for block in blocks_of(statement):
                self._block(block, level, conditional, header=block is not statement.body)
        elif isinstance(statement, ir.Call) and (callee := self._callee(statement, level)):
            add(
                PartRole.TEST if role is PartRole.HOST else role,
                self._users.of_arguments(statement),
            )
            body = callee.function.body
            # The same arrays make the same schedule.
            passed = [_designated(argument) for argument in statement.arguments]
            lifted = (tuple(p for path in each for p in level.lift(path)) for each in passed)
            if (entry := (id(body), conditional, *lifted)) not in self._entered:
                self._entered.add(entry)
                self._block(body, Level(callee, Redirections(body), level, statement), conditional)
        else:
            doubt = f"the call on line {statement.span.line} leads to kernels, and was not followed"
            add(role, Usage(doubts={doubt: None}))

    def _callee(self, call: ir.Call, level: Level) -> Definition | None:
        assert isinstance(call.callee, str)
        names = self._study.program.definitions(level.definition.unit_id, call.callee)
        around: Level | None = level
        while around and around.definition.function.key != call.callee:
            around = around.caller
        if around or len(self._parts) > _MOST_STATEMENTS:
            return None
        first, *copies = (self._study.definition(*name) for name in names)
        return first if all(each.function == first.function for each in copies) else None

    def _holds_kernel(self, unit_id: str, block: ir.Block) -> bool:
        for statement in statements_in(block):
            if isinstance(statement, ir.Loop) and self._is_kernel(statement):
                return True
            if isinstance(statement, ir.Call) and isinstance(statement.callee, str):
                names = self._study.program.definitions(unit_id, statement.callee)
                if any(map(self._leads_to_kernel, names)):
                    return True
        return False

    def _leads_to_kernel(self, name: FunctionId) -> bool:
        if name not in self._leads:
            self._leads[name] = False
            body = self._study.definition(*name).function.body
            self._leads[name] = self._holds_kernel(name[0], body)
        return self._leads[name]


def _designated(argument: ir.Expression) -> list[Path]:
    """What a callee can reach through an argument."""
    if isinstance(argument.type, ir.PointerType):
        return targets_of(argument)
    if isinstance(argument, ir.Place) and isinstance(argument.type, ir.RecordType):
        return paths_of(argument)
    return []


def _is_hoisted(statement: ir.Statement, following: ir.Block) -> bool:
    """Whether a front end has moved it out of the header of a later statement."""
    compound = next((each for each in following if blocks_of(each)), None)
    return (
        compound is not None
        and not blocks_of(statement)
        and starts_within(statement.span, compound.span)
    )
