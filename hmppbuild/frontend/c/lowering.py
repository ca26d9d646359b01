"""Sends each kind of node to the function that lowers it, and bounds the depth."""

from collections.abc import Callable

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend.c import (
    builtins,
    declarations,
    declarators,
    expressions,
    functions,
    initialisers,
    loops,
    naming,
    nodes,
    places,
    statements,
)
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.context import CContext, Operand
from hmppbuild.frontend.c.failure import DEPTH_LIMIT, TOO_DEEP, UnreadableError
from hmppbuild.frontend.c.nodes import Node

_OPERANDS: dict[type, Callable[[CContext, Node], Operand]] = {
    c_ast.ArrayRef: places.element,
    c_ast.Cast: expressions.cast,
    c_ast.CompoundLiteral: initialisers.compound_literal,
    c_ast.Constant: expressions.literal,
    c_ast.ID: places.identifier,
    c_ast.StructRef: places.member,
    nodes.LabelAddress: expressions.label_address,
}
# These need no temporary when their value is not used.
_EFFECTS: dict[type, Callable[[CContext, Node, bool], Operand]] = {
    c_ast.Assignment: expressions.assignment,
    c_ast.BinaryOp: expressions.binary,
    c_ast.ExprList: expressions.comma,
    c_ast.FuncCall: builtins.call,
    c_ast.GenericSelection: expressions.generic_selection,
    c_ast.TernaryOp: expressions.conditional,
    c_ast.UnaryOp: expressions.unary,
    nodes.StatementExpression: expressions.statement_expression,
}
_STATEMENTS: dict[type, Callable[[CContext, Node], None]] = {
    c_ast.Break: statements.leave,
    c_ast.Case: statements.case,
    c_ast.Compound: statements.compound,
    c_ast.Continue: statements.leave,
    c_ast.Decl: declarations.declare,
    c_ast.DeclList: statements.declaration_list,
    c_ast.Default: statements.case,
    c_ast.DoWhile: loops.loop,
    c_ast.For: loops.loop,
    c_ast.FuncDef: functions.nested,
    c_ast.Goto: statements.goto,
    c_ast.If: statements.branch,
    c_ast.Label: statements.label,
    c_ast.Return: statements.return_,
    c_ast.Switch: statements.switch,
    c_ast.Typedef: declarations.declare,
    c_ast.While: loops.loop,
    nodes.Assembly: statements.assembly,
    nodes.ComputedGoto: statements.computed_goto,
    nodes.LocalLabels: statements.local_labels,
}


class Lowering(CContext):
    """Lowers C syntax to IR, by dispatching on the kind of node."""

    def operand(self, node: Node, is_used: bool = True) -> Operand:
        self._descend()
        if lower := _OPERANDS.get(type(node)):
            operand = lower(self, node)
        elif lower_effect := _EFFECTS.get(type(node)):
            operand = lower_effect(self, node, is_used)
        else:
            raise UnreadableError("a type or a range stands where a value should")
        self.depth -= 1
        if type(value := operand.expression) is ir.Integer:
            return operand._replace(expression=naming.with_macros_name(self, node, value))
        return operand

    def statement(self, node: Node) -> None:
        if node is not None and not isinstance(node, c_ast.EmptyStatement | c_ast.StaticAssert):
            self._descend()
            _STATEMENTS.get(type(node), expressions.discard)(self, node)
            self.depth -= 1

    def type_of(self, node: Node) -> c.Type:
        self._descend()
        type_ = declarators.type_of(self, node)
        self.depth -= 1
        return type_

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > DEPTH_LIMIT:
            raise UnreadableError(TOO_DEEP)
