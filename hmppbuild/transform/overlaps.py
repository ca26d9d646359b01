"""Finds the calls that pass parts of one array for two of a kernel's.

No verdict minds that where the elements are apart or only read. But a runtime maps no two sections
that overlap in part. Pointers to the starts of buffers that take turns count as apart.
"""

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.memory_objects import any_overlap
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.arithmetic import bare
from hmppbuild.transform.data_region.naming import array_locations, first_of


def overlapping_call(
    study: ProgramQueries, function: FunctionId, one: ir.Name, other: ir.Name, alike: bool
) -> ir.Call | None:
    """`alike` sections are the same if their arrays start at one address, which does no harm."""
    pending = [(function, one, other)]
    for callee, *names in pending:
        parameters = study.order.body(callee).function.parameters
        if not any(name.variable in parameters for name in names):
            continue
        for site in study.points_to.call_sites(callee):
            call, caller = study.order.statement(site), site.function
            given = dict(zip(parameters, getattr(call, "arguments", ()), strict=False))
            a, b = (_array_of(given[n.variable]) if n.variable in given else n for n in names)
            if not (isinstance(call, ir.Call) and a and b):
                continue
            if not any_overlap(
                array_locations(study, caller, a), array_locations(study, caller, b)
            ):
                continue
            start = all(study.points_to.is_first(caller, first_of(each)) for each in (a, b))
            if (
                not (isinstance(a, ir.Name | ir.Member) and isinstance(b, ir.Name | ir.Member))
                or a == b
            ):
                if not (alike and start and a == b):
                    return call
            elif _is_passed_on(study, caller, a) or _is_passed_on(study, caller, b):
                if (
                    isinstance(a, ir.Name)
                    and isinstance(b, ir.Name)
                    and (caller, a, b) not in pending
                ):
                    pending.append((caller, a, b))
            elif not start:
                return call
    return None


def _is_passed_on(study: ProgramQueries, function: FunctionId, array: ir.Place) -> bool:
    return getattr(array, "variable", None) in study.order.body(function).function.parameters


def _array_of(argument: ir.Expression) -> ir.Place | None:
    """The array or pointer that is passed, or the element at which a part starts."""
    match argument := bare(argument):
        case ir.AddressOf(
            place=ir.Index(ir.Name() | ir.Member() as array, ir.Integer(0)) as place
        ) if getattr(array.type, "lower", None) == place.subscript:
            return array
        case ir.AddressOf(place=place):
            return place
        case ir.Binary(type=ir.PointerType(target=target), left=left):
            return ir.Dereference(argument, target, getattr(left, "span", ir.Span("", 0)))
    return argument if isinstance(argument, ir.Place) else None
