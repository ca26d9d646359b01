"""The syntax that pycparser has no node for.

In our trees every node's `coord` is an `Extent`, and `Attribute`s stand among the qualifiers of a
declarator's innermost `TypeDecl`.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

from pycparser import c_ast

from hmppbuild.frontend.c.scrubber import Attribute

Node: TypeAlias = Any
Extent: TypeAlias = tuple[int, int]
"""The indices of the first and last of the scrubbed tokens."""


@dataclass(slots=True)
class Assembly:
    """A GNU C `asm` statement, with its operands and the labels that it may jump to."""

    text: str
    operands: list[Node]
    labels: list[str]
    coord: Extent


@dataclass(slots=True)
class ComputedGoto:
    """GNU C's `goto *pointer`."""

    target: Node
    coord: Extent


@dataclass(slots=True)
class LabelAddress:
    """GNU C's `&&label`, which a computed goto may jump to."""

    name: str
    coord: Extent


@dataclass(slots=True)
class LocalLabels:
    """GNU C's `__label__` declaration, which confines labels to a block."""

    names: list[str]
    coord: Extent


@dataclass(slots=True)
class CaseRange:
    """`first ... last`, in a case or a designator."""

    first: Node
    last: Node
    coord: Extent


@dataclass(slots=True)
class StatementExpression:
    """GNU C's `({ ... })`: a block whose value is that of its last statement."""

    items: list[Node]
    coord: Extent


EXPRESSIONS = (
    c_ast.ArrayRef,
    c_ast.Assignment,
    c_ast.BinaryOp,
    c_ast.Cast,
    c_ast.CompoundLiteral,
    c_ast.Constant,
    c_ast.ExprList,
    c_ast.FuncCall,
    c_ast.GenericSelection,
    c_ast.ID,
    c_ast.StructRef,
    c_ast.TernaryOp,
    c_ast.UnaryOp,
    LabelAddress,
    StatementExpression,
)


def innermost(declarator: Node) -> Node:
    """Return the `TypeDecl` that holds a declarator's name, or None if there is no declarator."""
    while declarator is not None and not isinstance(declarator, c_ast.TypeDecl):
        declarator = getattr(declarator, "type", None)
    return declarator


def attributes_of(declaration: Node) -> dict[str, str]:
    """Return the arguments of a declaration's attributes, by name."""
    if (core := innermost(declaration)) is None:
        return {}
    found = [*(core.quals or ()), *(core.attributes or ())]
    return {item.name: item.argument for item in found if isinstance(item, Attribute)}
