"""A kernel as an HMPP region, with `hmppcg` directives on its loops."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from hmppbuild import ir
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.frontend.directives.grammar import parse
from hmppbuild.transform.data import Item, KernelData
from hmppbuild.transform.grid import Grid
from hmppbuild.transform.reductions import has_known_shape
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.sharing import Privatisation
from hmppbuild.transform.site import LoopSite


@dataclass(frozen=True, slots=True)
class Membership:
    """A kernel's group, and the arguments that the group keeps on the device for it."""

    group: str
    mirrored: frozenset[str]


def region(
    site: LoopSite, grid: Grid, sharing: Privatisation, data: KernelData, member: Membership | None
) -> tuple[list[Line], list[Line], list[Wrap]]:
    """The lines before the nest and after it, and the directives of its inner loops."""
    label, clauses = label_of(site), list(_arguments(site, data))
    names = (item.variable.name for item in data.items)
    if member and (held := "; ".join(name for name in names if name in member.mirrored)):
        label = f"<{member.group}> {label}"
        clauses += f"args[{held}].mirror", f"args[{held}].noupdate=true"
    else:
        clauses.insert(0, "target=CUDA")
    if sharing.private:
        clauses.append(f"private=[{', '.join(sharing.private)}]")
    before = [Line(LineKind.CONSTRUCT, f"hmpp {label} region, {', '.join(clauses)}")]
    if site.is_c:
        before.append(Line(LineKind.BRACE, "{"))
    if grid.order != grid.written:
        before.append(Line(LineKind.CONSTRUCT, f"hmppcg permute {', '.join(grid.indices)}"))
    reduced = "".join(f", reduce({op}:{name})" for op, name in sharing.reductions.items)
    parallel = Line(LineKind.CONSTRUCT, f"hmppcg parallel{reduced}")
    after = (
        Line(LineKind.BRACE, "}")
        if site.is_c
        else Line(LineKind.CONSTRUCT, f"hmpp {label} endregion")
    )
    inner = [
        Wrap(site.code, site.code.loop(loop.loop), Layer.KERNEL, (parallel,))
        for loop in grid.written[1:]
    ]
    return [*before, parallel], [after], inner


def label_of(site: LoopSite) -> str:
    function = site.studied.definition.function
    taken = {name for each in function.directives for name in (each.label, each.group)}
    wish = f"{function.name[:40]}_{site.loop.line}"
    return next(label for n in count() if (label := wish + "_" * n) not in taken)


def _arguments(site: LoopSite, data: KernelData) -> Iterator[str]:
    """HMPP copies an argument whole, from its first element on."""
    sections = {}
    for item in data.items:
        if item.array and item.array.name != item.variable.name:
            raise Refusal(f"HMPP cannot copy `{item.array.name}`", "Pass it as an argument.")
        sections[item] = sections_of(site, item.text)
    for direction in Direction:
        chosen = (i for i in data.items if _direction(i, sections[i]) is direction)
        if names := [item.variable.name for item in chosen]:
            yield f"args[{'; '.join(names)}].io={direction.value}"
    for item in data.items:
        if sections[item] and not _has_size(item.variable.type):
            sizes = ", ".join(
                sizes_of(site, item.variable.name, item.variable.type, sections[item])
            )
            yield f"args[{item.variable.name}].size={{{sizes}}}"


def sections_of(site: LoopSite, item: str) -> tuple[ir.ClauseBounds, ...]:
    language = site.studied.definition.unit.language
    directive = parse(ir.Model.OPENACC, f"data copy({item})", site.loop.loop.span, language)
    return directive.clauses[0].arguments[0].sections


def _has_size(type_: ir.Type) -> bool:
    return has_known_shape(type_) and not isinstance(type_, ir.PointerType)


def sizes_of(
    site: LoopSite, name: str, type_: ir.Type | None, sections: tuple[ir.ClauseBounds, ...]
) -> list[str]:
    """From the first element to the end of a section. In C, without a type, the rows alone."""
    if not site.is_c:
        last = sections[-1].upper or sections[-1].lower
        if getattr(getattr(type_, "lower", None), "value", None) != 1:
            last = f"{last} - lbound({name}, {len(sections)}) + 1"
        return [*(f"size({name}, {n})" for n in range(1, len(sections))), last]
    outer = sections[0]
    if outer.lower.startswith("-"):
        raise Refusal(f"HMPP cannot copy elements before `{name}[0]`", "Let the array start there.")
    sizes = [outer.length if outer.lower == "0" else f"{outer.lower} + {outer.length}"]
    row = f"{name}[0]"
    # With more than one row, a section's inner dimensions are whole.
    given = [each.length for each in sections[1:] if outer.length != "1"]
    for number in range(ir.rank_of(getattr(type_, "target", type_)) if type_ else 0):
        sizes.append("".join(given[number : number + 1]) or f"sizeof {row} / sizeof {row}[0]")
        row += "[0]"
    return sizes


def _direction(item: Item, sections: tuple[ir.ClauseBounds, ...]) -> Direction:
    """`out` would also bring back the elements before the section, which nothing has set."""
    from_start = all(each.lower in ("", "0") for each in sections)
    is_slab = len(sections) > 1 and sections[0].length == "1"
    is_pointer = isinstance(item.variable.type, ir.PointerType)
    is_whole = not sections or (is_pointer and from_start and not is_slab)
    return Direction.INOUT if item.direction is Direction.OUT and not is_whole else item.direction
