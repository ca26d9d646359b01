"""The choice of a specific procedure, by the types, kinds and ranks of the arguments.

A choice is made only where it is certain.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import arguments, typings
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import (
    Actual,
    DataObject,
    Derived,
    Foreign,
    Generic,
    ProcedureSymbol,
)
from hmppbuild.frontend.fortran.lowering.values import PROCEDURE, Typing, Unsupported, Value

_Candidate = tuple[ProcedureSymbol, Sequence[Actual]]


def resolve(generic: Generic, actuals: Sequence[Actual]) -> ProcedureSymbol | None:
    """Return None if surely none of its procedures fits."""
    routines = [_routine(scope.specific(name), name) for scope, name in generic.specifics]
    chosen = _choose(generic.name, [(routine, actuals) for routine in routines])
    return None if chosen is None else routines[chosen]


def resolve_bound(
    owner: Value, name: str, actuals: list[Actual]
) -> tuple[ProcedureSymbol, list[Actual]]:
    """Return the procedure that a binding leads to, and the arguments with the passed object."""
    derived = owner.typing.derived
    assert derived
    bindings = [_binding(derived, each) for each in _bound_generic(derived, name) or [name]]
    candidates = [(each[1], with_object(*each, owner, actuals)) for each in bindings]
    chosen = _choose(name, candidates) if _bound_generic(derived, name) else 0
    if chosen is None:
        raise Unsupported(f"the generic `{name}`, whose specific procedure was not found")
    binding, (routine, passed) = bindings[chosen][0], candidates[chosen]
    return replace(routine, binding=binding.name * _is_dynamic(owner, binding)), passed


def resolve_operator(
    context: FortranContext, name: str, actuals: Sequence[Actual]
) -> ProcedureSymbol | None:
    """Find a defined operation or assignment, in the scope or bound to an operand's type."""
    symbol = context.lookup(name)
    if isinstance(symbol, Generic) and (routine := resolve(symbol, actuals)):
        return routine
    for actual in actuals:
        owner = actual.value
        if isinstance(owner, Value) and (derived := owner.typing.derived):
            bindings = [_binding(derived, each) for each in _bound_generic(derived, name)]
            chosen = _choose(name, [(routine, actuals) for _, routine in bindings])
            if chosen is not None:
                binding, routine = bindings[chosen]
                return replace(routine, binding=binding.name * _is_dynamic(owner, binding))
    if isinstance(symbol, Foreign):
        raise Unsupported(symbol.what)
    return None


def with_object(
    binding: syntax.TypeBoundProcedure,
    routine: ProcedureSymbol,
    owner: Value,
    actuals: list[Actual],
) -> list[Actual]:
    if "nopass" in binding.attributes:
        return actuals
    dummies = routine.interface[0].dummies if routine.interface else ()
    position = dummies.index(binding.passed) if binding.passed in dummies else 0
    return [*actuals[:position], Actual(owner, binding.passed), *actuals[position:]]


def _is_dynamic(owner: Value, binding: syntax.TypeBoundProcedure) -> bool:
    return owner.typing.polymorphic and "non_overridable" not in binding.attributes


def _bound_generic(derived: Derived, name: str) -> list[str]:
    groups = (group for each in derived.lineage() for group in each.definition.generics)
    return [
        *dict.fromkeys(each for group in groups if group.name == name for each in group.members)
    ]


def _binding(derived: Derived, name: str) -> tuple[syntax.TypeBoundProcedure, ProcedureSymbol]:
    for owner in derived.lineage():
        for binding in owner.definition.bindings:
            if binding.name == name:
                return binding, _routine(owner.scope.specific(binding.procedure), name)
    raise Unsupported(f"the type-bound procedure `{name}`, which was not found")


def _routine(symbol: object, name: str) -> ProcedureSymbol:
    if not (isinstance(symbol, ProcedureSymbol) and symbol.interface):
        raise Unsupported(f"`{name}`, whose interface was not seen")
    return symbol


def _choose(name: str, candidates: Iterable[_Candidate]) -> int | None:
    """An exact match of ranks goes before an elemental one, as the standard has it."""
    listed = list(candidates)
    for is_elemental in (False, True):
        fitting = {
            routine.key or routine.name: number
            for number, (routine, actuals) in enumerate(listed)
            if _accepts(routine, actuals, is_elemental)
        }
        if len(fitting) > 1:
            raise Unsupported(f"the generic `{name}`, which more than one procedure may fit")
        if fitting:
            return fitting.popitem()[1]
    return None


def _accepts(routine: ProcedureSymbol, actuals: Sequence[Actual], is_elemental: bool) -> bool:
    interface = arguments.interface_of(routine)
    assert interface
    procedure, scope = interface
    ordered = arguments.in_order(procedure.dummies, actuals)
    if ordered is None or (is_elemental and "elemental" not in procedure.prefixes):
        return False
    for name, actual in zip(procedure.dummies, ordered, strict=True):
        dummy = scope.lookup(name)
        data = dummy.through if isinstance(dummy, ProcedureSymbol) else dummy
        if not isinstance(data, DataObject):
            raise Unsupported(f"`{routine.name}`, whose interface was not understood")
        value = actual.value if actual else None
        if value is None:
            fits = "optional" in data.attributes
        elif isinstance(value, ProcedureSymbol):
            fits = isinstance(dummy, ProcedureSymbol)
        else:
            any_rank = is_elemental or typings.is_assumed_rank(data, scope)
            fits = (any_rank or value.rank == data.rank) and _matches(data.typing, value.typing)
        if not fits:
            return False
    return True


def _matches(dummy: Typing, actual: Typing) -> bool:
    if dummy.is_unknown or actual.is_unknown:
        if dummy.is_unknown and actual.is_unknown:
            return (dummy.type == PROCEDURE) == (actual.type == PROCEDURE)
        return dummy.type in (ir.OpaqueType("class(*)"), ir.OpaqueType("type(*)"))
    if dummy.derived and actual.derived:
        lineage = actual.derived.lineage() if dummy.polymorphic else (actual.derived,)
        return any(each.definition == dummy.derived.definition for each in lineage)
    if dummy.is_character or actual.is_character:
        return dummy.is_character and actual.is_character
    if (dummy.guessed or actual.guessed) and isinstance(
        dummy.type, ir.IntegerType | ir.FloatType | ir.BooleanType
    ):
        return replace(dummy.type, size=getattr(actual.type, "size", 0)) == actual.type
    return dummy.type == actual.type
