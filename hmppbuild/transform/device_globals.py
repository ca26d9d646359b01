"""The global variables that a kernel's callees name. A data clause does not reach those.

Each gets a lasting copy on the device, which every kernel that uses it brings up to date. No
pointer may lead to it: a clause for that pointer would find the stale copy, and move nothing.
"""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.ir.source import starts_within
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.plan import DeviceGlobal
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


def globals_of(site: LoopSite) -> Iterator[DeviceGlobal]:
    """Raises `Refusal`."""
    for callee in site.callees():
        for variable in dict.fromkeys(name.variable for name in names_in(callee.function.body)):
            if variable.storage is ir.Storage.STATIC and _needs_declaring(callee, variable):
                _check(site, callee, variable)
                users = (f for f in callee.unit.functions if _names(f, variable))
                user = next(users) if callee.unit.language is ir.Language.C else callee.function
                yield DeviceGlobal(variable, callee._replace(function=user))


def _names(function: ir.Function, variable: ir.Variable) -> bool:
    return any(name.variable == variable for name in names_in(function.body))


def _needs_declaring(callee: Definition, variable: ir.Variable) -> bool:
    """C's compilers take a constant of the function's own along."""
    if not variable.constant:
        return True
    if callee.unit.language is ir.Language.FORTRAN:
        raise Refusal(
            f"`{callee.function.name}`, which it calls, uses the constant array `{variable.name}`, "
            "and gfortran 12 keeps none on a device",
            "Pass it as an argument.",
        )
    declarations = (each for each in callee.unit.directives if each.words[:1] == ("declare",))
    declared = (name for each in declarations for c in each.clauses for name in c.variables)
    static = _definition(callee, variable)
    return not (static and _is_local(callee, static)) and variable.name not in declared


def _definition(callee: Definition, variable: ir.Variable) -> ir.StaticVariable | None:
    return next((s for s in callee.unit.statics if s.variable == variable and s.defined), None)


def _is_local(callee: Definition, static: ir.StaticVariable) -> bool:
    return any(starts_within(static.span, function.span) for function in callee.unit.functions)


def _check(site: LoopSite, callee: Definition, variable: ir.Variable) -> None:
    """Its definition has to be in the callee's own file or module, and the kernel must see it."""
    scalar, static = ir.scalar_of(variable.type), _definition(callee, variable)
    is_plain = isinstance(scalar, ir.IntegerType | ir.FloatType | ir.BooleanType)
    is_at_hand = static and not _is_local(callee, static)
    if static and static.module:
        is_at_hand = callee.function.key.startswith(f"__{static.module}_MOD_")
    elif static:
        users = (f.span for f in callee.unit.functions if _names(f, variable))
        is_at_hand = is_at_hand and all(
            span.file != static.span.file or span.line >= static.span.line for span in users
        )
    can_update = variable.constant or (
        size_of(variable.type)
        and variable not in site.job.whole.addressed
        and site.definition.unit_id == callee.unit_id
        and site.sees(variable)
    )
    if (
        site.model is PortModel.HMPP
        or variable.overlay
        or not (is_plain and is_at_hand and can_update)
    ):
        raise Refusal(
            f"`{callee.function.name}`, which it calls, uses the global `{variable.name}`",
            "Pass it as an argument.",
        )
