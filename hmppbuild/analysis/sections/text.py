"""Writes the values and places of an isolated execution as C or Fortran that compiles."""

from collections.abc import Sequence
from contextlib import suppress

from hmppbuild import ir
from hmppbuild.analysis.reaching_definitions import ReachingDefinitions, mentioned_in
from hmppbuild.analysis.sections.comparisons import Reasoner, is_intricate, unwrapped_sizes
from hmppbuild.analysis.sections.constants import in_terms_of, named_constants
from hmppbuild.analysis.sections.outline import Isolated
from hmppbuild.analysis.spelling import UnnamedError
from hmppbuild.analysis.symbolic.addresses import Address, Field, Root, RootKind, Subscript, size_of
from hmppbuild.analysis.symbolic.conditions import TRUE, Condition, Test, at_least
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly
from hmppbuild.ir.walk import parts_of

Steps = Sequence[Subscript | Field]
_LONGEST = 300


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


def may_trap(*polys: Poly, loads: bool = True) -> bool:
    """Whether evaluating them is safe only where the code itself does so."""
    for atom in (atom for poly in polys for atom in poly.all_atoms()):
        divides = atom.form is AtomKind.REMAINDER or atom.text == "/"
        if divides or (
            loads and atom.form is AtomKind.LOAD and atom.operands and atom.operands != (ZERO,)
        ):
            return True
        if atom.condition and may_trap(*atom.condition.polys(), loads=loads):
            return True
    return False


class Speller:
    """Its methods raise `UnnamedError` for what cannot be said before the statements."""

    def __init__(
        self, history: ReachingDefinitions, block: ir.Block, isolated: Isolated, at: ir.Block
    ) -> None:
        self.in_c = history.definition.unit.language is ir.Language.C
        self._history, self._at = history, history.position(at)
        self._isolated, self._symbols = isolated, isolated.symbols
        self._own = {variable: variable.name for variable in mentioned_in(block)}
        self._widens = self.in_c and _multiplies_long(block)
        types = (access.address.type for access in isolated.accesses)
        self._mixes_kinds = any(isinstance(t, ir.IntegerType) and t.size != 4 for t in types)
        self._atoms: dict[tuple[Atom, Condition], str] = {}
        self._inquiries: dict[Atom, str] = {}
        self._constants = named_constants(at)
        if not self.in_c:
            for root, shape in isolated.shapes.items():
                self._inquire(root, (), shape)
            for address in {access.address for access in isolated.accesses}:
                run = address.levels()[-1][0]
                self._inquire(address.root, address.steps[: len(address.steps) - len(run)], run)

    def _inquire(self, root: Root, path: Steps, run: list[Subscript]) -> None:
        """Name the bounds that an array's descriptor holds."""
        for number, step in enumerate(reversed(run), 1):
            for function, value in (("lbound", step.lower), ("size", step.extent)):
                atom = value.atom if value and step.own else None
                fresh = atom and atom.form is AtomKind.OPAQUE and atom not in self._inquiries
                if atom and fresh and not (atom.varies or atom.operands):
                    with suppress(UnnamedError):
                        self._inquiries[atom] = f"{function}({self.place(root, path)}, {number})"

    def is_hidden(self, variable: ir.Variable) -> bool:
        return variable not in self._own and not self._history.sees(variable, self._at)

    def is_nameable(self, atom: Atom) -> bool:
        try:
            return bool(self._atom(atom, TRUE))
        except UnnamedError:
            return False

    def value(self, poly: Poly, given: Condition = TRUE, *, widen: bool = False) -> str:
        """The text need be right only where `given` holds."""
        poly = unwrapped_sizes(self._symbols, poly)
        if (atom := (poly - poly.offset).atom) and atom.condition and poly.offset:
            then, otherwise = (operand + poly.offset for operand in atom.operands)
            poly = self._symbols.select(atom.condition, then, otherwise, atom.text)
        terms = [
            (by, names, monomial)
            for monomial, number in poly.terms.items()
            for by, names in in_terms_of(number, self._constants)
            if by
        ]
        text = ""
        for by, names, monomial in sorted(terms, key=lambda t: (t[0] < 0, -len(t[1] + t[2]))):
            # A macro need not have parentheses of its own.
            alone = len(terms) == len(names) == by == 1 and not monomial
            factors = [name if alone or not self.in_c else f"({name})" for name in names]
            factors += [self._atom(atom, given) for atom in monomial]
            if widen and self._widens and len(factors) > 1:
                factors[0] = f"(long){factors[0]}"
            if abs(by) != 1 or not factors:
                factors.insert(0, str(abs(by)))
            sign = "-" if by < 0 else "+"
            text += (f" {sign} " if text else sign.strip("+")) + "*".join(factors)
        return text or "0"

    def condition(self, condition: Condition) -> str:
        """Each side of a comparison is a sum, so that unsigned operands cannot wrap."""
        if condition.test in (Test.ALL, Test.ANY):
            words = ("&&", "||") if self.in_c else (".and.", ".or.")
            parts = [
                f"({self.condition(part)})" if part.parts else self.condition(part)
                for part in sorted(condition.parts, key=lambda part: may_trap(*part.polys()))
            ]
            return f" {words[condition.test is Test.ANY]} ".join(parts)
        poly, sign = unwrapped_sizes(self._symbols, condition.poly), ">="
        if condition.test is Test.AT_LEAST_ZERO:
            poly = _without_floor(poly)
            if poly.offset < 0:
                poly, sign = poly + 1, ">"
        elif (flag := poly.atom and loaded_from(poly.atom)) and self._is_logical(flag):
            return ".not. " * (condition.test is Test.ZERO) + self.place(flag.root, flag.steps)
        else:
            sign = "==" if condition.test is Test.ZERO else "!=" if self.in_c else "/="
        left = Poly({monomial: by for monomial, by in poly.terms.items() if by > 0})
        return f"{self.value(left)} {sign} {self.value(left - poly)}"

    def choice(self, condition: Condition, then: str, otherwise: str) -> str:
        test = self.condition(condition)
        if self.in_c:
            return f"({test} ? {then} : {otherwise})"
        if self._mixes_kinds:
            then, otherwise = f"int({then}, 8)", f"int({otherwise}, 8)"
        return f"merge({then}, {otherwise}, {test})"

    def _atom(self, atom: Atom, given: Condition) -> str:
        if (atom, given) not in self._atoms:
            self._atoms[atom, given] = self._inquiries.get(atom) or self._composed(atom, given)
        if len(self._atoms[atom, given]) > _LONGEST:
            raise UnnamedError
        return self._atoms[atom, given]

    def _composed(self, atom: Atom, given: Condition) -> str:
        if atom.varies or is_intricate(Poly.of(atom)):
            raise UnnamedError
        if address := loaded_from(atom):
            return self._load(address)
        if atom.form is AtomKind.WRAP and atom.modulus >= 1 << 32:
            return self._factor(atom.operands[0], given)
        if len(atom.operands) != 2 or atom.form is AtomKind.LOAD:
            raise UnnamedError
        left, right = (self.value(operand, given) for operand in atom.operands)
        if atom.condition:
            if atom.text and not self.in_c:
                return f"{atom.text}({left}, {right})"
            return self.choice(atom.condition, left, right)
        if atom.form is AtomKind.FLOOR:
            return self._floor(*atom.operands, given)
        if atom.form is AtomKind.REMAINDER and not self.in_c:
            return f"mod({left}, {right})"
        if atom.form is AtomKind.OPAQUE and atom.text != "/":
            raise UnnamedError
        sign = "%" if atom.form is AtomKind.REMAINDER else "/"
        return f"({sign.join(self._factor(operand, given) for operand in atom.operands)})"

    def _floor(self, dividend: Poly, divisor: Poly, given: Condition) -> str:
        """Both languages round towards zero."""
        mirrored = divisor - dividend - 1
        down, up = (f"({self._factor(d, given)}/{divisor.offset})" for d in (dividend, mirrored))
        reasoner = Reasoner(self._symbols)
        if reasoner.is_natural(dividend, [given]):
            return down
        if reasoner.is_natural(mirrored, [given]):
            return f"(-{up})"
        return self.choice(at_least(dividend), down, f"-{up}")

    def _factor(self, poly: Poly, given: Condition) -> str:
        text = self.value(poly, given)
        return text if poly.atom or text.isdecimal() else f"({text})"

    def _is_logical(self, address: Address) -> bool:
        return isinstance(address.type, ir.BooleanType) and not self.in_c

    def _load(self, address: Address) -> str:
        variable = address.root.variable
        if variable and not address.steps and variable.type != address.type:
            raise UnnamedError
        if self._is_logical(address):
            return f"merge(1, 0, {self.place(address.root, address.steps)})"
        first = address.levels()[0][0]
        shape = self._isolated.shapes.get(address.root)
        if shape and [step.stride for step in first] != [step.stride for step in shape]:
            raise UnnamedError
        viewed = any(not step.checked for run, _ in address.levels() for step in run[1:])
        last = address.steps[-1] if address.steps else None
        if viewed or (
            isinstance(last, Subscript) and last.stride.constant != size_of(address.type)
        ):
            raise UnnamedError
        return self.place(address.root, address.steps)

    def place(self, root: Root, steps: Steps, *, loosely: bool = False) -> str:
        """With `loosely` it never fails: a subscript that has no one value is left open."""
        if root.source:
            if root.created_at and not loosely:
                raise UnnamedError
            text = self.place(root.source.root, root.source.steps, loosely=loosely)
        elif root.origin is RootKind.VARIABLE and (variable := root.variable):
            if not loosely and (root.created_at or root.temporary or self.is_hidden(variable)):
                raise UnnamedError
            text = self._own.get(variable, variable.name)
        elif loosely:
            text = root.text or "memory"
        else:
            raise UnnamedError
        pointer = root.source is not None
        for run, member in Address(root, tuple(steps), ir.VOID).levels():
            plain = pointer and len(run) == 1 and not run[0].value.terms and not run[0].own
            if plain and (member or not self.in_c):
                run.clear()
            subscripts = [self._subscript(step.value, loosely) for step in run]
            if self.in_c:
                text += "".join(f"[{each}]" for each in subscripts)
            elif subscripts:
                text += f"({', '.join(reversed(subscripts))})"
            if member:
                text += ("%" if not self.in_c else "->" if plain else ".") + member.name
            pointer = False
        return text

    def _subscript(self, value: Poly, loosely: bool) -> str:
        try:
            return self.value(value)
        except UnnamedError:
            if not loosely:
                raise
            return "" if self.in_c else ":"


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
        and part.operator is ir.Operator.MULTIPLY
        and isinstance(part.type, ir.IntegerType)
        and part.type.size == 8
        and any(isinstance(each, ir.Convert) for each in (part.left, part.right))
        for part in parts_of(block)
    )
