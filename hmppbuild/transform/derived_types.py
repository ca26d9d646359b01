"""Gives the components of a derived type names of their own for a device, by `associate`.

gfortran 12 maps no component of a type with allocatable ones, and few compilers copy them deeply.
A new name is as long as the text that it stands for, so that no column moves.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hmppbuild import ir
from hmppbuild.backend.rewriter import Code
from hmppbuild.backend.text.fortran import FortranCode
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.backend.text.source import Edit
from hmppbuild.ir.walk import expressions_of, operands_of, statements_in, variables_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_LONGEST_NAME = 63
_PASS_IT = "Move the loop into a procedure that takes the components as arrays."


@dataclass(slots=True)
class Members:
    arrays: dict[str, str] = field(default_factory=dict)
    """Each path, with its new name."""
    values: dict[str, str] = field(default_factory=dict)
    """The same for scalars. These are copies, as a reference would point into the host's memory."""
    written: set[str] = field(default_factory=set)
    """The new names of the arrays that may be written."""
    edits: list[Edit] = field(default_factory=list)


def path_of(item: str) -> tuple[str, str]:
    """Split an item of a clause after its last component. The path is empty if it has none."""
    at, depth = len(item), 0
    while at and (depth or (at == len(item) and item.endswith(")"))):
        at -= 1
        depth += (item[at] == ")") - (item[at] == "(")
    path = "".join(item[:at].lower().split())
    return (path, item[at:]) if re.search(r"%\w+$", path) else ("", item)


def name_for(path: str, code: Code, taken: Collection[str]) -> str:
    words = re.findall(r"\w+", re.sub(r"\(.*?\)(?=%)", "", path))
    wish = "_".join(words)[: min(len(path), _LONGEST_NAME)]
    for name in (wish, *(f"{wish[: -len(str(n))]}{n}" for n in range(1, 100))):
        if name not in taken and not re.search(rf"\b{name}\b", code.source.text, re.IGNORECASE):
            return name
    raise Refusal(f"no name is free for `{path}`", _PASS_IT)


def associated(
    arrays: Mapping[str, str], values: Mapping[str, str]
) -> tuple[tuple[Line, ...], tuple[Line, ...]]:
    """The lines that open and close the construct."""
    pairs = [f"{name} => {path}" for path, name in arrays.items()]
    pairs += [f"{name} => ({path})" for path, name in values.items()]
    if not pairs:
        return (), ()
    return (Line(LineKind.CODE, f"associate ({', '.join(pairs)})"),), (
        Line(LineKind.CODE, "end associate"),
    )


def members_of(site: LoopSite, records: Collection[ir.Variable], done: Sequence[Edit]) -> Members:
    """Rename every use that a loop makes of some variables, but for those that are `done`."""
    found, code, loop = Members(), site.code, site.loop
    assert isinstance(code, FortranCode)
    changed = {a.root.variable for a in loop.record.accesses if a.write and not a.address.steps}
    written = {f.name for a in loop.record.accesses if a.write for f in a.address.fields}
    if records and re.search(r"\b(allocated|associated)\(", code.spelling(code.loop(loop.loop))):
        raise Refusal("it asks whether a component is allocated", "Ask before the loop.")
    edits = {}
    for statement in statements_in((loop.loop,)):
        for use in (u for each in expressions_of(statement) for u in _uses(each, records)):
            span = use.span
            if isinstance(use, ir.Name):
                raise Refusal(
                    f"it uses `{use.variable.name}` whole, with components that are not in it",
                    _PASS_IT,
                )
            start = code.source.offset(span.line, span.column)
            if any(edit.start <= start < edit.end for edit in done):
                continue
            text = code.source.text[start : code.source.offset(span.end_line, span.end_column)]
            path = "".join(span.text.lower().split())
            is_plain = "".join(text.lower().split()) == path and path.endswith(f"%{use.name}")
            is_array = ir.rank_of(getattr(use.type, "target", use.type)) > 0
            moves = not changed.isdisjoint(variables_in(use)) or variables_in(use) & _indices(site)
            is_value = isinstance(use.type, ir.IntegerType | ir.FloatType | ir.BooleanType)
            if not is_plain or moves or not (is_array or (is_value and use.name not in written)):
                raise Refusal(f"no data clause can reach `{span.text or use.name}`", _PASS_IT)
            names = found.arrays if is_array else found.values
            taken = {
                *found.arrays.values(),
                *found.values.values(),
                *(e.text.strip() for e in done),
            }
            name = names.setdefault(path, names.get(path) or name_for(path, code, taken))
            found.written.update([name] if use.name in written else ())
            edits[start] = Edit(start, start + len(text), code.in_place_of(text, name))
    found.edits = list(edits.values())
    if any(
        code.mentions_outside(code.loop(loop.loop), [*found.edits, *done], v.name) for v in records
    ):
        raise Refusal("it uses a derived type in a way that cannot be renamed", _PASS_IT)
    return found


def _indices(site: LoopSite) -> set[ir.Variable]:
    controls = (each.loop.control for each in site.loop.walk())
    return {each.index.variable for each in controls if isinstance(each, ir.Counted)}


def _uses(
    expression: ir.Expression, records: Collection[ir.Variable]
) -> Iterator[ir.Member | ir.Name]:
    """The longest paths of components that begin with one of some variables."""
    base = expression
    while isinstance(base, ir.Member | ir.Index | ir.Dereference):
        base = operands_of(base)[0]
    if isinstance(expression, ir.Member | ir.Name) and getattr(base, "variable", None) in records:
        yield expression
    else:
        for operand in operands_of(expression):
            yield from _uses(operand, records)
