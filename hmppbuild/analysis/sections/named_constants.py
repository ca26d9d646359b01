"""Keeps macros and parameters as symbols, so that a section says `N` where the code does.

Such a section stays right when a build changes `N`, provided that it remains positive.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from hmppbuild import ir
from hmppbuild.analysis.symbolic.polynomials import Atom, Poly
from hmppbuild.analysis.symbolic.symbols import Symbols
from hmppbuild.ir import Operator
from hmppbuild.ir.arithmetic import unwidened

ALL_CONSTANTS = 1
SIZES_ONLY = 9
"""As the least value that stays a symbol. Smaller ones mostly number cases and components."""


class ConstantSymbols(Symbols):
    """Makes an atom of each named constant from some value up that the region can name."""

    def __init__(
        self, least: int | None, name_of: Callable[[ir.NamedConstant], str | None]
    ) -> None:
        super().__init__()
        self._least, self._name_of = least, cache(name_of)
        self.constants: dict[Atom, ir.Integer] = {}
        self.folded: set[int] = set()
        """The values of those that were met and left as numbers, though they can be named."""

    def constant(self, constant: ir.Integer) -> Poly:
        written = constant.written
        if isinstance(written, ir.NamedConstant):
            return self._named(constant, written)
        operands = (
            [unwidened(written.left), unwidened(written.right)]
            if isinstance(written, ir.Binary)
            else []
        )
        match written, operands:
            case ir.Unary(ir.UnaryOperator.NEGATE, ir.Integer() as operand), _ if (
                constant.value == -operand.value
            ):
                return -self.constant(operand)
            case ir.Binary(operator), [ir.Integer() as left, ir.Integer() as right]:
                numbers = self._operation(operator, Poly.of(left.value), Poly.of(right.value))
                # They differ where the operation wrapped around.
                if numbers == Poly.of(constant.value):
                    return self._operation(operator, *map(self.constant, (left, right))) or numbers
        return Poly.of(constant.value)

    def _named(self, constant: ir.Integer, written: ir.NamedConstant) -> Poly:
        is_number = isinstance(constant.type, ir.IntegerType) and constant.value > 0
        if not (name := is_number and self._name_of(written)):
            return Poly.of(constant.value)
        if self._least is None or constant.value < self._least:
            self.folded.add(constant.value)
            return Poly.of(constant.value)
        symbol = self.derived(written, (), (1, None), text=name)
        assert symbol.atom is not None
        type_ = ir.INT if constant.value < 1 << 31 else ir.LONG
        self.constants[symbol.atom] = ir.Integer(constant.value, type_, replace(written, name=name))
        return symbol

    def _operation(self, operator: Operator, left: Poly, right: Poly) -> Poly | None:
        match operator:
            case Operator.ADD | Operator.SUBTRACT:
                return left + right if operator is Operator.ADD else left - right
            case Operator.MULTIPLY:
                return self.product(left, right)
            case Operator.DIVIDE | Operator.REMAINDER:
                divide = self.quotient if operator is Operator.DIVIDE else self.remainder
                return divide(left, right)
            case Operator.MIN | Operator.MAX:
                return (self.minimum if operator is Operator.MIN else self.maximum)(left, right)
        return None
