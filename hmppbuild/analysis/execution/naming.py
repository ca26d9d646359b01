"""Finds the user's names for values, so that an assumption can be stated in them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.execution.memory import Memory
from hmppbuild.analysis.execution.state import State
from hmppbuild.analysis.execution.trace import LoopFrame
from hmppbuild.analysis.symbolic.addresses import Address, Root, RootKind
from hmppbuild.analysis.symbolic.polynomials import Atom, AtomKind, Poly
from hmppbuild.ir.walk import is_temporary


class Names(Mapping[Atom, str]):
    """Worked out when first asked, which few loops do."""

    def __init__(self, memory: Memory, state: State, index: Root | None) -> None:
        self._given = memory, State(scalars=state.scalars.copy(), epoch=state.epoch), index

    @cached_property
    def _names(self) -> dict[Atom, str]:
        return _names_in(*self._given)

    def __getitem__(self, atom: Atom) -> str:
        return self._names[atom]

    def __iter__(self) -> Iterator[Atom]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _names_in(memory: Memory, state: State, index: Root | None) -> dict[Atom, str]:
    """Name values by the variables that hold them as a loop starts, its own index aside."""
    stale, shifted, held = {}, {}, {}
    untouched = State(epoch=state.epoch)
    for root, value in reversed(state.scalars.items()):
        variable = root.variable
        if not (variable and isinstance(value, Poly)) or variable.storage is ir.Storage.TEMPORARY:
            continue
        initial = memory.load(untouched, Address(root, (), variable.type), root.text)
        if isinstance(initial, Poly) and initial.atom and initial != value:
            stale[initial.atom] = f"({root.text} on entry)"
        if root is not index and (atom := (value - value.offset).atom):
            if value.offset:
                shifted[atom] = (
                    f"({root.text} {'-' if value.offset > 0 else '+'} {abs(value.offset)})"
                )
            else:
                held[atom] = root.text
    # A variable that has not been assigned is the best name for its own value.
    own = {
        atom
        for atom in (*shifted, *held)
        if atom not in stale and atom.array and isinstance(atom.array.root, Root)
        if atom.array.root.non_escaping or (atom not in held and atom.text)
    }
    return {atom: name for atom, name in (stale | shifted | held).items() if atom not in own}


def own_spelling(span: ir.Span, place: ir.Place | None) -> str:
    """A macro's use may stand for more than the place, as `LAST` does for `n - 1`."""
    return (span.macro and place and _written_out(place)) or span.text


def _written_out(part: ir.Expression | ir.Triplet) -> str | None:
    """In C, if it is made of names, members and plain subscripts alone."""
    pieces: tuple[ir.Expression | ir.Triplet, ...]
    match part:
        case ir.Name():
            return None if is_temporary(part) else part.variable.name
        case ir.Integer():
            return str(part.value)
        case ir.Convert(type=ir.IntegerType(size=8)):
            return _written_out(part.operand)
        case ir.Member(record=ir.Dereference(pointer=ir.Name() | ir.Member() as pointer)):
            form, pieces = f"{{}}->{part.name}", (pointer,)
        case ir.Member():
            form, pieces = f"{{}}.{part.name}", (part.record,)
        case ir.Index():
            form, pieces = "{}[{}]", (part.array, part.subscript)
        case ir.Dereference(pointer=ir.Binary(operator=ir.Operator.ADD) as sum_):
            form, pieces = "{}[{}]", (sum_.left, sum_.right)
        case ir.Dereference():
            form, pieces = "{}[0]", (part.pointer,)
        case _:
            return None
    texts = [_written_out(piece) for piece in pieces]
    return form.format(*texts) if all(texts) else None


def spelt_address(address: Address, language: ir.Language, frames: Sequence[LoopFrame]) -> str:
    """In the source's own notation, with `:` for a subscript that is no plain name or number."""
    text, by_pointer = address.root.text, address.root.origin is not RootKind.VARIABLE
    for run, member in address.levels() if text else ():
        subscripts = [_subscript(step.value, frames) for step in run]
        if language.column_major:
            lone = by_pointer and subscripts == ["0"]
            text += f"({', '.join(reversed(subscripts))})" if run and not lone else ""
            text += f"%{member.name}" if member and member.record else ""
        elif member and by_pointer and subscripts in ([], ["0"]):
            text += f"->{member.name}"
        else:
            text += "".join(f"[{each}]" for each in subscripts)
            text += f".{member.name}" if member else ""
        by_pointer = False
    return text


def _subscript(value: Poly, frames: Sequence[LoopFrame]) -> str:
    if value.constant is not None:
        return str(value.constant)
    indices = (frame.index[0] for frame in frames if frame.index and frame.index[1] == value)
    plain = value.atom.text if value.atom and value.atom.form is AtomKind.LOAD else ""
    return next(indices, plain or ":")
