"""The global variables that a kernel's callees name. A data clause does not reach those.

Each gets a lasting copy on the device, which every kernel that uses it brings up to date. No
pointer may lead to it: a clause for that pointer would find the stale copy, and move nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.text.c import CCode
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.backend.text.procedures import module_contains
from hmppbuild.transform.device_routines import callees_of
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


@dataclass(frozen=True, slots=True)
class Static:
    variable: ir.Variable
    declaration: Wrap


def statics_of(site: LoopSite) -> Iterator[Static]:
    for callee in callees_of(site):
        used = dict.fromkeys(name.variable for name in names_in(callee.function.body))
        for variable in used:
            if variable.storage is ir.Storage.STATIC and _needs_declaring(callee, variable):
                yield Static(variable, _declaration(site, callee, variable))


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
    declared = (
        name
        for each in callee.unit.directives
        if each.words[:1] == ("declare",)
        for clause in each.clauses
        for name in clause.variables
    )
    return _is_at_file_scope(callee, variable) and variable.name not in declared


def _is_at_file_scope(callee: Definition, variable: ir.Variable) -> bool:
    return variable.key in (variable.name, f"{callee.unit.source}:{variable.name}")


def _declaration(site: LoopSite, callee: Definition, variable: ir.Variable) -> Wrap:
    name = variable.name
    refusal = Refusal(
        f"`{callee.function.name}`, which it calls, uses the global `{name}`",
        "Pass it as an argument.",
    )
    is_plain = isinstance(
        ir.scalar_of(variable.type), ir.IntegerType | ir.FloatType | ir.BooleanType
    )
    if site.model is PortModel.HMPP or not is_plain or variable.overlay:
        raise refusal
    if not variable.constant and not (
        size_of(variable.type)
        and variable not in site.job.whole.addressed
        and _is_in_reach(site, callee, variable)
    ):
        raise refusal
    if site.model is PortModel.OPENACC:
        text = f"acc declare {'copyin' if variable.constant else 'create'}({name})"
    else:
        text = f"omp declare target ({name})"
    lines = (Line(LineKind.CONSTRUCT, text),)
    users = (
        function
        for function in callee.unit.functions
        if any(each.variable == variable for each in names_in(function.body))
    )
    first = next(users)
    code = site.job.draft.code(first.span.file, callee)
    if not isinstance(code, CCode):
        return Wrap(code, module_contains(code, callee.function), Layer.DECLARATION, lines)
    stretch = code.function(first)
    is_here = variable.key != name or code.defines_before(stretch, name)
    if not (is_here and _is_at_file_scope(callee, variable)):
        raise refusal
    return Wrap(code, stretch, Layer.DECLARATION, lines)


def _is_in_reach(site: LoopSite, callee: Definition, variable: ir.Variable) -> bool:
    """Whether its name is sure to mean it at the kernel, and its declaration is at hand."""
    own = site.studied.definition
    function = own.function
    others = {name.variable for name in names_in(function.body)} | set(function.parameters)
    if any(each.name == variable.name and each != variable for each in others):
        return False
    if not site.is_c:
        module = variable.key.removesuffix(variable.name)
        inside = (function.key, callee.function.key)
        return module.endswith("_MOD_") and all(module in key for key in inside)
    code = site.code
    assert isinstance(code, CCode)
    stretch = code.function(function)
    return (
        own.unit_id == callee.unit_id
        and code.defines_before(stretch, variable.name)
        and not code.declares(stretch, variable.name)
    )
