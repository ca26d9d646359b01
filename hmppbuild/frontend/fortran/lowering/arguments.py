"""Actual arguments, and the dummies that they meet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import designators, expressions, fallback, linkage
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual, Builtin, Generic, ProcedureSymbol
from hmppbuild.frontend.fortran.lowering.values import StoredValue, Unsupported, scalar

if TYPE_CHECKING:
    from hmppbuild.frontend.fortran.lowering.scopes import FortranScope


def lower(context: FortranContext, nodes: Sequence[syntax.Node], is_tolerant: bool) -> list[Actual]:
    """If tolerant, an argument that cannot be modelled does not take the call with it."""
    actuals = []
    for node in nodes:
        keyword = ""
        if isinstance(node, syntax.Keyword):
            keyword, node = node.name, node.value
        try:
            actual = _actual(context, node)
        except Unsupported as error:
            if not is_tolerant:
                raise
            actual = Actual(
                scalar(fallback.unknown(context, error, node, ir.OpaqueType("unknown")))
            )
        actuals.append(replace(actual, keyword=keyword) if keyword else actual)
    return actuals


def _actual(context: FortranContext, node: syntax.Node) -> Actual:
    match node:
        case syntax.Constant(form=syntax.LiteralKind.LABEL):
            return Actual(None, label=node.text)
        case syntax.Apply(base=syntax.Identifier(name="%val" | "%ref" as how), arguments=(inner,)):
            return replace(_actual(context, inner), by_value=how == "%val")
        case syntax.Identifier():
            if routine := procedure_named(context, node.name):
                return Actual(routine)
    return Actual(expressions.lower(context, node))


def procedure_named(context: FortranContext, name: str) -> ProcedureSymbol | None:
    """Return the procedure that a bare name stands for, unless it is a pointer or a dummy."""
    symbol = designators.resolve(context, name)
    if isinstance(symbol, Generic):
        symbol = context.scope.specific(name) or symbol
    if isinstance(symbol, Builtin):
        return ProcedureSymbol(
            name, linkage.external_name(f"_gfortran_specific_{name}", context.options)
        )
    return symbol if isinstance(symbol, ProcedureSymbol) and not symbol.through else None


def places_of(actuals: Sequence[Actual]) -> tuple[ir.Place, ...]:
    values = (actual.value for actual in actuals)
    return tuple(value.pointer or value.place for value in values if isinstance(value, StoredValue))


def interface_of(routine: ProcedureSymbol) -> tuple[syntax.Procedure, FortranScope] | None:
    """Return the procedure that declares a routine's arguments, and its own scope."""
    if not routine.interface:
        return None
    procedure, host = routine.interface
    return procedure, host if host.unit is procedure else host.inner(procedure)


def in_order(names: Sequence[str], actuals: Sequence[Actual]) -> list[Actual | None] | None:
    """Give each dummy its actual argument. Return None if they do not fit."""
    ordered: list[Actual | None] = [None] * len(names)
    for position, actual in enumerate(each for each in actuals if not each.label):
        if actual.keyword:
            position = names.index(actual.keyword) if actual.keyword in names else len(names)
        if position >= len(names) or ordered[position]:
            return None
        ordered[position] = actual
    return ordered
