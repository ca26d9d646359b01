"""Turns the symbolic values and addresses of a region back into IR that is valid just before it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import islice

from hmppbuild import ir
from hmppbuild.analysis.ipa.visible_places import EVERY
from hmppbuild.analysis.reaching_definitions import ReachingDefinitions, mentioned_in
from hmppbuild.analysis.sections.comparisons import Reasoner, is_intricate, unwrapped_sizes
from hmppbuild.analysis.sections.outline import NOWHERE, Isolated
from hmppbuild.analysis.spelling import UnnamedError
from hmppbuild.analysis.symbolic.addresses import Address, Field, Root, RootKind, Subscript, size_of
from hmppbuild.analysis.symbolic.conditions import TRUE, Condition, Test, at_least
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly
from hmppbuild.ir import Operator
from hmppbuild.ir.arithmetic import binary, converted, integer, select, total
from hmppbuild.ir.walk import parts_of, subexpressions

Steps = Sequence[Subscript | Field]
_MOST_PARTS = 120


def loaded_from(atom: Atom) -> Address | None:
    """Where a value lies just before the statements, if it is what memory holds then."""
    if atom.form is not AtomKind.LOAD or atom.array is None or atom.varies:
        return None
    root, version = atom.array.root, atom.array.version
    assert isinstance(root, Root) and isinstance(version, tuple)
    path, type_, stamp = version
    if isinstance(type_, tuple):
        type_ = ir.IntegerType(*type_)
    values = iter(atom.operands)
    steps = (s._replace(value=next(values)) if isinstance(s, Subscript) else s for s in path)
    return None if stamp or root.created_at else Address(root, tuple(steps), type_)


def is_unsafe(*polys: Poly, loads: bool = True) -> bool:
    """Whether evaluating them is safe only where the code itself does so."""
    for atom in (atom for poly in polys for atom in poly.all_atoms()):
        divides = atom.form is AtomKind.REMAINDER or atom.text == "/"
        if divides or (
            loads and atom.form is AtomKind.LOAD and atom.operands and atom.operands != (ZERO,)
        ):
            return True
        if atom.condition and is_unsafe(*atom.condition.polys(), loads=loads):
            return True
    return False


class Lifter:
    """Its methods raise `UnnamedError` for what cannot be said before the statements."""

    def __init__(
        self, history: ReachingDefinitions, block: ir.Block, isolated: Isolated, at: ir.Block
    ) -> None:
        self._unit = history.definition.unit
        span = at[0].span if at else history.function.span
        self._name_of = cache(partial(self._unit.name_of, function=history.function, at=span))
        self._isolated, self._symbols = isolated, isolated.symbols
        self._own = {variable: variable for variable in mentioned_in(block)}
        self._widens = self._unit.language.has_pointer_arithmetic and _multiplies_long(block)
        self._atoms: dict[tuple[Atom, Condition], ir.Expression] = {}
        self._given: dict[Atom, ir.Expression] = dict(isolated.symbols.constants)
        """The named constants, and the bounds that descriptors hold."""
        if self._unit.language.has_array_descriptors:
            for root, shape in isolated.shapes.items():
                self._inquire(root, (), shape)
            for address in dict.fromkeys(access.address for access in isolated.accesses):
                run = address.levels()[-1][0]
                self._inquire(address.root, address.steps[: len(address.steps) - len(run)], run)

    def _inquire(self, root: Root, path: Steps, run: list[Subscript]) -> None:
        for number, step in enumerate(run):
            for is_size, value in enumerate((step.lower, step.extent)):
                atom = value.atom if value and step.own else None
                fresh = atom and atom.form is AtomKind.OPAQUE and atom not in self._given
                if atom and fresh and not (atom.varies or atom.operands):
                    with suppress(UnnamedError):
                        if ir.rank_of((array := self.place(root, path)).type) == len(run):
                            lower = ir.Bound(array, number, False, ir.INT)
                            size = ir.Intrinsic("size", (lower,), ir.INT)
                            self._given[atom] = size if is_size else lower

    def is_hidden(self, variable: ir.Variable) -> bool:
        return variable not in self._own and self._name_of(variable) != variable.name

    def is_nameable(self, atom: Atom) -> bool:
        try:
            return bool(self._atom(atom, TRUE))
        except UnnamedError:
            return False

    def value(self, poly: Poly, given: Condition = TRUE, *, widen: bool = False) -> ir.Expression:
        """Right only where `given` holds. With `widen`, products are as wide as the code's own."""
        poly, terms = unwrapped_sizes(self._symbols, poly), []
        for monomial in sorted(filter(None, poly.terms), key=len, reverse=True):
            first, *others = (self._atom(atom, given) for atom in monomial)
            if widen and self._widens and others and (size_of(first.type) or 0) < ir.LONG.size:
                first = ir.Convert(first, ir.LONG)
            product = reduce(partial(binary, Operator.MULTIPLY), others, first)
            terms.append((poly.terms[monomial], product))
        return total(*terms, plus=poly.offset)

    def condition(self, condition: Condition) -> ir.Expression:
        """Each side of a comparison is a sum, so that unsigned operands cannot wrap."""
        if condition.test in (Test.ALL, Test.ANY):
            joint = Operator.AND if condition.test is Test.ALL else Operator.OR
            safe_first = sorted(condition.parts, key=lambda part: is_unsafe(*part.polys()))
            return reduce(partial(binary, joint), map(self.condition, safe_first))
        poly, test = unwrapped_sizes(self._symbols, condition.poly), Operator.GREATER_EQUAL
        if condition.test is Test.AT_LEAST_ZERO:
            poly = _without_floor(poly)
            if poly.offset < 0:
                poly, test = poly + 1, Operator.GREATER
        elif (cell := poly.atom and loaded_from(poly.atom)) and type(cell.type) is ir.BooleanType:
            flag = self.place(cell.root, cell.steps)
            negated = ir.Unary(ir.UnaryOperator.NOT, flag, ir.BOOLEAN)
            return negated if condition.test is Test.ZERO else flag
        else:
            test = Operator.EQUAL if condition.test is Test.ZERO else Operator.NOT_EQUAL
        left = Poly({monomial: by for monomial, by in poly.terms.items() if by > 0})
        return binary(test, self.value(left), self.value(left - poly))

    def _atom(self, atom: Atom, given: Condition) -> ir.Expression:
        if (atom, given) not in self._atoms:
            lifted = self._given.get(atom) or self._composed(atom, given)
            if next(islice(subexpressions(lifted), _MOST_PARTS, None), None):
                raise UnnamedError
            self._atoms[atom, given] = lifted
        return self._atoms[atom, given]

    def _composed(self, atom: Atom, given: Condition) -> ir.Expression:
        if atom.varies or is_intricate(Poly.of(atom)):
            raise UnnamedError
        if address := loaded_from(atom):
            return self._load(address)
        if atom.form is AtomKind.WRAP and atom.modulus >= 1 << 32:
            return self.value(atom.operands[0], given)
        unknown = atom.form is AtomKind.OPAQUE and atom.text != "/"
        if len(atom.operands) != 2 or atom.form is AtomKind.LOAD or unknown:
            raise UnnamedError
        left, right = (self.value(operand, given) for operand in atom.operands)
        if atom.condition:
            signed = all(getattr(side.type, "signed", False) for side in (left, right))
            if atom.text and signed:
                return binary(Operator(atom.text), left, right)
            return select(self.condition(atom.condition), left, right)
        if atom.form is AtomKind.FLOOR:
            return self._floor(*atom.operands, given)
        is_remainder = atom.form is AtomKind.REMAINDER
        return binary(Operator.REMAINDER if is_remainder else Operator.DIVIDE, left, right)

    def _floor(self, dividend: Poly, divisor: Poly, given: Condition) -> ir.Expression:
        """The IR's division rounds towards zero."""
        mirrored, by = divisor - dividend - 1, integer(divisor.offset)
        down, up = (binary(Operator.DIVIDE, self.value(d, given), by) for d in (dividend, mirrored))
        reasoner = Reasoner(self._symbols)
        if reasoner.is_natural(dividend, [given]):
            return down
        if reasoner.is_natural(mirrored, [given]):
            return total((-1, up))
        return select(self.condition(at_least(dividend)), down, total((-1, up)))

    def _load(self, address: Address) -> ir.Expression:
        first, shape = address.levels()[0][0], self._isolated.shapes.get(address.root)
        reshaped = shape and [step.stride for step in first] != [step.stride for step in shape]
        viewed = any(not step.checked for run, _ in address.levels() for step in run[1:])
        place = self.place(address.root, address.steps)
        if reshaped or viewed or place.type != address.type:
            raise UnnamedError
        return converted(place, ir.INT) if isinstance(place.type, ir.BooleanType) else place

    def place(self, root: Root, steps: Steps, *, loosely: bool = False) -> ir.Place:
        """With no steps, a C pointer stands for its target.

        With `loosely` it fails only for what no variable leads to: a subscript that has no one
        value is `Arbitrary`, and what a cast hides is of type `void`.
        """
        if root.source and (loosely or not root.created_at):
            pointer = self.place(root.source.root, root.source.steps, loosely=loosely)
            if self._unit.language.has_pointer_arithmetic and not steps:
                return pointer
            place, steps = self._target(pointer, steps, loosely)
        elif (variable := root.variable) and root.origin is RootKind.VARIABLE:
            if not loosely and (root.created_at or root.temporary or self.is_hidden(variable)):
                raise UnnamedError
            place = ir.Name(self._own.get(variable, variable), NOWHERE)
        else:
            raise UnnamedError
        for step in steps:
            if isinstance(step, Field):
                type_ = self._member_type(place.type, step)
                place = ir.Member(place, step.name, type_, NOWHERE, step.cell)
            else:
                type_ = place.type.element if isinstance(place.type, ir.ArrayType) else ir.VOID
                place = ir.Index(place, self._subscript(step.value, loosely), type_, NOWHERE)
            if type_ == ir.VOID and not loosely:
                raise UnnamedError
        return place

    def _target(self, pointer: ir.Place, steps: Steps, loosely: bool) -> tuple[ir.Place, Steps]:
        """Follow a pointer, and return the steps that remain after the arithmetic on it."""
        type_ = pointer.type.target if isinstance(pointer.type, ir.PointerType) else ir.VOID
        moved: ir.Expression = pointer
        carries_shape = isinstance(type_, ir.ArrayType) and type_.descriptor
        if steps and isinstance(first := steps[0], Subscript) and not carries_shape:
            steps = steps[1:]
            if first.value.terms:
                offset = self._subscript(first.value, loosely)
                moved = ir.Binary(Operator.ADD, pointer, offset, pointer.type)
        return ir.Dereference(moved, type_, NOWHERE), steps

    def _member_type(self, record: ir.Type, step: Field) -> ir.Type:
        if not (isinstance(record, ir.RecordType) and record.name == step.record):
            return ir.VOID
        members = self._unit.members_of(record) or ()
        return next((member.type for member in members if member.name == step.name), ir.VOID)

    def _subscript(self, value: Poly, loosely: bool) -> ir.Expression:
        try:
            return self.value(value)
        except UnnamedError:
            if not loosely:
                raise
            return EVERY


def _without_floor(poly: Poly) -> Poly:
    """What is at least 0 just when this is, but multiplied out."""
    for atom in poly.atoms():
        factor, rest = poly.split(atom)
        if atom.form is AtomKind.FLOOR and factor.constant in (1, -1):
            dividend, divisor = atom.operands
            slack = divisor - 1 if factor.constant < 0 else 0
            return _without_floor(dividend * factor + rest * divisor + slack)
    return poly


def _multiplies_long(block: ir.Block) -> bool:
    """Whether the code widens an `int` to multiply it, and so expects large products."""
    return any(
        isinstance(part, ir.Binary)
        and part.operator is Operator.MULTIPLY
        and isinstance(part.type, ir.IntegerType)
        and part.type.size == 8
        and any(isinstance(side, ir.Convert) for side in (part.left, part.right))
        for part in parts_of(block)
    )
