"""What goes to the device for a kernel, and what comes back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from hmppbuild import ir
from hmppbuild.analysis.sections.footprint import footprint_of
from hmppbuild.analysis.sections.model import ArrayFootprint, Direction
from hmppbuild.backend.text.source import Edit
from hmppbuild.transform.data_region.overlaps import overlapping_call, path_to, strided_source
from hmppbuild.transform.derived_types import Members, members_of, path_of
from hmppbuild.transform.headers import check_unmoved
from hmppbuild.transform.legality.nesting import place_of
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.sharing import Privatisation, check_visible
from hmppbuild.transform.site import LoopSite
from hmppbuild.transform.slabs import safely_sized

_PLAIN_ARRAYS = "Let it work on plain arrays with declared extents, or use --model=openmp."


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    direction: Direction
    variable: ir.Variable
    array: ArrayFootprint | None = None
    holder: bool = False
    """Other items are reached through it."""


@dataclass(slots=True)
class KernelData:
    items: list[Item] = field(default_factory=list)
    used: dict[ir.Variable, bool] = field(default_factory=dict)
    """Every variable that it or its callees touch, and whether they write it."""
    members: Members = field(default_factory=Members)
    assumes: list[str] = field(default_factory=list)


def data_of(site: LoopSite, sharing: Privatisation) -> KernelData:
    footprint = footprint_of(site.studied, site.loop, site.job.study)
    # No clause may list a named constant, and `statics` sees to a callee's constants.
    moved = (a for a in footprint.arrays if not a.variable.constant or (site.is_c and not a.hidden))
    footprint = replace(footprint, arrays=tuple(moved))
    if footprint.obstacles:
        raise Refusal(footprint.obstacles[0], _PLAIN_ARRAYS)
    data = KernelData(
        assumes=list(dict.fromkeys(each for a in footprint.arrays for each in a.assumes))
    )
    data.assumes += _overlaps(site, footprint.arrays)
    if data.assumes and not site.job.assume:
        raise Refusal(
            f"its data clauses need that {'; and that '.join(data.assumes)}",
            "Check that, and pass --assume.",
        )
    for scalar in footprint.scalars:
        data.used[scalar.variable] = scalar.written
    for array in footprint.arrays:
        written = array.direction is not Direction.IN
        data.used[array.variable] = written or data.used.get(array.variable, False)
    arrays = [each for each in footprint.arrays if not each.hidden]
    for number, array in enumerate(arrays):
        check_visible(site, array.variable)
        check_mappable(array.name, site.is_c)
        arrays[number] = replace(array, clause=safely_sized(array.clause or "", site.is_c))
        if reduced := sharing.reductions.sections.get(array.name):
            arrays[number] = replace(array, clause=reduced, direction=Direction.INOUT)
    if site.is_c:
        holders = {place for array in arrays for place in array.parents}
        data.items = [
            Item(a.clause or "", a.direction, a.variable, a, a.place in holders) for a in arrays
        ]
    else:
        _add_fortran(site, arrays, data, sharing.counters.edits)
    if site.loop.loop.kind is ir.LoopKind.FOR:
        check_unmoved(site, (item.text for item in data.items))
    # Without a clause, a scalar is copied to the device and its new value is lost.
    own = set(sharing.private)
    own.add(site.loop.record.index.text if site.loop.record.index else "")
    back = {s.variable: s.name for s in footprint.scalars if s.written and not s.hidden}
    for root in site.loop.judgement.copied:
        if root.variable and root.text in sharing.lastprivate:
            back[root.variable] = root.text
    back |= {each.variable: each.variable.name for each in sharing.reductions.accumulators}
    listed = {item.text for item in data.items}
    for variable, name in back.items():
        if name not in own | listed:
            check_visible(site, variable)
            data.items.append(Item(name, Direction.INOUT, variable))
    return data


def _overlaps(site: LoopSite, arrays: Sequence[ArrayFootprint]) -> Iterator[str]:
    """HMPP gives each argument a copy of its own."""
    plain = [a for a in arrays if a.name == a.variable.name and site.model is not PortModel.HMPP]
    study, function = site.job.study, site.studied.definition.id
    for one, other in combinations(plain, 2):
        alike = (one.touched and one.touched.ranges) == (
            other.touched and other.touched.ranges
        ) and one.element_bytes == other.element_bytes
        paths = path_to(one.variable), path_to(other.variable)
        # The verdict has seen to the elements that are written.
        matters = one.direction is other.direction is Direction.IN or (
            not site.is_c and any(strided_source(study, function, each) for each in paths)
        )
        if other.place in one.aliases or not matters:
            continue
        if call := overlapping_call(study, function, *paths, alike):
            yield (
                f"the parts of one array that {place_of(call.span)} passes for `{one.name}` and "
                f"`{other.name}` are the same, or do not overlap or interleave"
            )


def _add_fortran(
    site: LoopSite, arrays: list[ArrayFootprint], data: KernelData, done: Sequence[Edit]
) -> None:
    loop = site.loop.loop
    if alias := next((n for n in names_in((loop,)) if 0 < n.associated < loop.span.line), None):
        raise Refusal(
            f"it uses a name from the `associate` on line {alias.associated}",
            "Use the variables' own names in the loop.",
        )
    records = {each.variable for each in arrays if "%" in each.name}
    if records and site.model is PortModel.HMPP:
        raise Refusal("HMPP cannot copy a component's array", "Pass it as an argument.")
    data.members = members_of(site, records, done)
    unlisted = dict(data.members.arrays)
    for array in arrays:
        path, section = path_of(array.clause or "")
        if path in unlisted:
            text = unlisted.pop(path) + section
            data.items.append(Item(text, array.direction, array.variable, array))
        elif array.variable not in records and not is_record(array.variable):
            direction = safe_direction(array.variable, array.direction)
            data.items.append(Item(array.clause or "", direction, array.variable, array))
    for path, name in unlisted.items():
        variable = next(each for each in records if path.startswith(each.name))
        direction = Direction.INOUT if name in data.members.written else Direction.IN
        data.items.append(Item(name, direction, variable))


def check_mappable(name: str, is_c: bool) -> None:
    """GCC 12 follows a chain of members in a data clause, but no subscript on the way."""
    if is_c and not re.fullmatch(r"[\w$]+((\.|->)[\w$]+)*", name):
        raise Refusal(
            f"not every compiler can map `{name}`", "Point a variable of its own at that first."
        )


def safe_direction(variable: ir.Variable, direction: Direction) -> Direction:
    """A runtime copies the gaps of a strided array along, so they have to go there first."""
    type_ = getattr(variable.type, "target", variable.type)
    is_strided = isinstance(type_, ir.ArrayType) and type_.strided
    return Direction.INOUT if is_strided and direction is Direction.OUT else direction


def is_record(variable: ir.Variable) -> bool:
    """gfortran may refuse to see one in a clause, but copies it both ways without."""
    type_ = getattr(variable.type, "target", variable.type)
    return isinstance(ir.scalar_of(type_), ir.RecordType)
