"""Runs of source statements, and what may happen while they run."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.execution_order import Reach
from hmppbuild.analysis.ipa.memory_objects import Locations, ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind, ObjectAccess
from hmppbuild.analysis.ipa.reallocation import keeps_shape
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.uses import uses_of
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import variables_in
from hmppbuild.transform.data_region.model import Passage
from hmppbuild.transform.data_region.source_tree import Nodes, SourceNode, source_tree
from hmppbuild.transform.refusal import Refusal


class SourceProgram:
    """The program's functions as trees of source statements."""

    def __init__(self, study: ProgramQueries, removed: Collection[ir.Directive]) -> None:
        """`removed` are the directives that the patch takes out."""
        self.study, self.order, self.removed = study, study.order, removed
        self._trees: dict[FunctionId, SourceNode] = {}
        self._stretches: dict[tuple[SourceNode, SourceNode], Stretch] = {}

    def tree(self, function: FunctionId) -> SourceNode:
        if function not in self._trees:
            self._trees[function] = source_tree(function, self.order.body(function), self.removed)
        return self._trees[function]

    def stretch(self, nodes: Nodes) -> Stretch:
        """Consecutive nodes of one of the `branches`. Asking twice gives the same object."""
        return self._stretches.setdefault((nodes[0], nodes[-1]), Stretch(self, nodes))

    def branches(self, node: SourceNode) -> list[Nodes]:
        """A node's children, split where one does not run straight after the other."""
        body = self.order.body(node.function)
        cases = [n for n in node.own if isinstance(body.statements[n], ir.Case)]

        def branch(child: SourceNode) -> object:
            start = child.positions.start
            return body.parents[start], sum(case < start for case in cases)

        return [list(group) for _, group in groupby(node.children, branch)]

    def is_loop(self, node: SourceNode) -> bool:
        return any(isinstance(self.order.statement(p), ir.Loop) for p in node.own_points())

    def walks(self, node: SourceNode) -> bool:
        """Whether it is a loop, and no time loop."""
        loops = [s for s in map(self.order.statement, node.own_points()) if isinstance(s, ir.Loop)]
        judged = self.study.function(*node.function).loops() if loops else ()
        return any(each.loop in loops and not each.driver for each in judged)

    def is_choice(self, node: SourceNode) -> bool:
        statements = map(self.order.statement, node.own_points())
        return any(isinstance(each, ir.If | ir.Switch) for each in statements)

    def callees(self, node: SourceNode) -> list[FunctionId]:
        """Those of its own statements."""
        return list({f: None for point in node.own_points() for f in self.order.callees(point)})


def reaches(node: SourceNode, reach: Reach) -> bool:
    return any(position in node.positions for position in reach.get(node.function, ()))


class Stretch:
    """Consecutive statements of the source. A point is `in` it if it may run meanwhile."""

    def __init__(self, program: SourceProgram, nodes: Nodes) -> None:
        self._program, self._order, self.nodes = program, program.order, tuple(nodes)
        self.function, self.start = nodes[0].function, nodes[0].start
        self.positions = range(nodes[0].positions.start, nodes[-1].positions.stop)
        self.body = program.order.body(self.function)

    def points(self) -> Iterator[ProgramPoint]:
        return (ProgramPoint(self.function, position) for position in self.positions)

    @cached_property
    def called(self) -> frozenset[FunctionId]:
        return frozenset(self._order.called_by(self.points()))

    def holds(self, point: ProgramPoint) -> bool:
        """Whether a point is in its own text."""
        return point.function == self.function and point.position in self.positions

    def __contains__(self, point: ProgramPoint) -> bool:
        return self.holds(point) or point.function in self.called

    @cached_property
    def _confined(self) -> set[FunctionId]:
        return self.called_only_here(self._order.points_to.entries)

    def called_only_here(self, entries: Collection[FunctionId] = ()) -> set[FunctionId]:
        """The functions that run at no other time, given those that unseen code may call."""
        confined = set(self.called).difference(entries, [self.function])
        while loose := {
            function
            for function in confined
            for site in self._order.call_sites(function)
            if not (self.holds(site) or site.function in confined)
        }:
            confined -= loose
        return confined

    def confines(self, point: ProgramPoint) -> bool:
        """Whether a point can run at no other time."""
        return self.holds(point) or point.function in self._confined

    @property
    def repeats(self) -> bool:
        """Whether its function may run it more than once."""
        return self.body.repeats(self.positions.start, self.positions.stop)

    @property
    def block(self) -> ir.Block:
        """Its outermost IR statements."""
        parents, statements = self.body.parents, self.body.statements
        outermost = (n for n in self.positions if (parents[n] or (-1,))[0] not in self.positions)
        return tuple(statements[n] for n in outermost)

    def keeps(self, expressions: Iterable[ir.Expression]) -> bool:
        """Whether they can be written before it, and give the same all through it."""
        study, span = self._program.study, self.nodes[0].first
        for expression in expressions:
            if any(v.storage is ir.Storage.TEMPORARY for v in variables_in(expression)):
                return False
            for use in uses_of(ir.Evaluate(expression, span)):
                cells = study.points_to.storage(self.function, use.place)
                writes = (w for w in study.accesses.writes_to(cells) if w.point in self)
                if any(not use.shape_only or self._reshapes(write, cells) for write in writes):
                    return False
        return True

    def _reshapes(self, write: ObjectAccess, array: Locations) -> bool:
        """Whether a write may change an array's bounds, as one of the record that holds it does."""
        study = self._program.study
        statement = study.order.statement(write.point)
        if isinstance(statement, ir.Reshape) and statement.keeps_values:
            is_allocated = study.sizes.existence.is_set(statement.target, write.point)
            return not (
                is_allocated and keeps_shape(study.sizes.values, study.accesses, write.point)
            )
        return write.kind is not AccessKind.WRITE or any(
            written.is_record_of(each) for written in write.locations for each in array
        )

    def passage(self, *, closed: bool) -> Passage:
        """If `closed`, lines are to follow it too. Raises `Refusal` if a jump would skip any."""
        body, exits = self.body, []
        for position in self.positions:
            statement = body.statements[position]
            if isinstance(statement, ir.Case) and not self._holds_switch(position):
                raise Refusal(f"the `case` on line {statement.span.line} leads into the statements")
        for source, target in body.jumps.items():
            span = body.statements[source].span
            if source not in self.positions and target in self.positions[1:]:
                raise Refusal(f"the jump on line {span.line} leads into the statements")
            leaves = source in self.positions and target not in self.positions
            if closed and (leaves or self._starts_again(source, target)):
                exits.append(self._jump(source))
        declares = any(node.form is ir.StatementForm.DECLARATION for node in self.nodes)
        first, last = self.nodes[0].first, self.nodes[-1].last
        whole = replace(first, end_line=last.end_line, end_column=last.end_column)
        kept = (each for each in body.function.directives if each not in self._program.removed)
        directives = tuple(
            each
            for each in kept
            if each.governs
            and starts_within(each.governs, whole)
            and each.governs.end_line <= last.end_line
        )
        return Passage(self.function, first, last, (*exits,), declares, directives)

    def _starts_again(self, source: int, target: int) -> bool:
        """A label at its start stays outside the new lines."""
        is_goto = isinstance(self.body.statements[source], ir.Goto)
        return is_goto and source in self.positions and target == self.positions.start

    def _holds_switch(self, case: int) -> bool:
        around = (n for n, _ in self.body.around(case))
        return (
            next(n for n in around if isinstance(self.body.statements[n], ir.Switch))
            in self.positions
        )

    def _jump(self, position: int) -> ir.Span:
        """The statement of the source that makes a jump, if it makes no call before that."""
        nodes, found = self.nodes, self.nodes[0]
        while inner := [node for node in nodes if position in node.positions]:
            found, nodes = inner[0], tuple(inner[0].children)
        others = [self.body.statements[n] for n in found.positions if n != position]
        values = [each.value for each in others if isinstance(each, ir.Assign)]
        loads = (u.place for v in values for u in uses_of(ir.Evaluate(v, found.first)))
        if (
            found.sealed
            or len(values) < len(others)
            or not all(isinstance(p, ir.Name) for p in loads)
        ):
            raise Refusal(f"the jump on line {found.first.line} is part of a longer statement")
        return found.first
