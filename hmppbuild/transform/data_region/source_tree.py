"""A function's statements as the user wrote them, with the IR statements that each became."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.execution_order import NumberedBody
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.ir.source import starts_within


@dataclass(eq=False, slots=True)
class SourceNode:
    """A statement of the source, or all those that one of the user's directives governs."""

    function: FunctionId
    first: ir.Span
    last: ir.Span
    form: ir.StatementForm = ir.StatementForm.CONSTRUCT
    own: list[int] = field(default_factory=list)
    """The positions of its IR statements, without those of `children`."""
    children: list[SourceNode] = field(default_factory=list)
    positions: range = range(0)
    """With those of `children`."""
    sealed: bool = False
    """No line may be put inside it."""

    @property
    def start(self) -> ProgramPoint:
        return ProgramPoint(self.function, self.positions.start)

    def own_points(self) -> Iterator[ProgramPoint]:
        positions = self.positions if self.sealed else self.own
        return (ProgramPoint(self.function, position) for position in positions)


Nodes = Sequence[SourceNode]


def source_tree(
    function: FunctionId, body: NumberedBody, removed: Collection[ir.Directive]
) -> SourceNode:
    """The root's own statements are those that have no place in the text."""
    whole = body.function.span
    root = SourceNode(function, whole, whole)
    around = [root]
    copies = Counter(statement.span for statement in body.function.layout.statements)
    for statement in body.function.layout.statements:
        while len(around) > 1 and not starts_within(statement.span, around[-1].first):
            around.pop()
        # A template that repeats some lines gives them one place, so they have none here.
        if copies[statement.span] == 1:
            node = SourceNode(function, statement.span, statement.span, statement.form)
            around[-1].children.append(node)
            around.append(node)
    for position, each in enumerate(body.statements):
        node = root
        while inner := next((c for c in node.children if starts_within(each.span, c.first)), None):
            node = inner
        node.own.append(position)
    governed = [
        directive.governs
        for directive in body.function.directives
        if directive.governs and directive not in removed and _governs_statements(directive)
    ]
    _finish(root, governed)
    return root


def _governs_statements(directive: ir.Directive) -> bool:
    is_current = directive.model in (ir.Model.OPENMP, ir.Model.OPENACC)
    return is_current and directive.subject not in (ir.Subject.FUNCTION, ir.Subject.DECLARATION)


def _finish(node: SourceNode, governed: list[ir.Span]) -> None:
    for child in node.children:
        _finish(child, governed)
    children = [child for child in node.children if child.positions]
    node.children = []
    for span, group in groupby(children, lambda child: _outermost(child, governed)):
        nodes = list(group)
        node.children += [_sealed(nodes)] if span else nodes
    ends = [
        *node.own,
        *(n for child in children for n in (child.positions[0], child.positions[-1])),
    ]
    node.positions = range(min(ends), max(ends) + 1) if ends else range(0)


def _outermost(node: SourceNode, governed: list[ir.Span]) -> ir.Span | None:
    return next((span for span in governed if starts_within(node.first, span)), None)


def _sealed(nodes: Nodes) -> SourceNode:
    first, last = nodes[0], nodes[-1]
    positions = range(first.positions.start, last.positions.stop)
    return SourceNode(first.function, first.first, last.last, positions=positions, sealed=True)
