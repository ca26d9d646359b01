"""The IR type of a declared entity."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import entities, expressions
from hmppbuild.frontend.fortran.lowering.arithmetic import ONE, constant_of
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import BuiltinType, DataObject, Derived
from hmppbuild.frontend.fortran.lowering.values import Axis, Typing, Unsupported
from hmppbuild.frontend.fortran.options import FortranOptions

if TYPE_CHECKING:
    from hmppbuild.frontend.fortran.lowering.scopes import FortranScope

INTRINSIC_TYPES = ("integer", "logical", "real", "complex", "doubleprecision", "doublecomplex")
_ASSUMED_RANK = ".."


def intrinsic_typing(base: str, kind: int | None, options: FortranOptions) -> Typing:
    """A kind is a size in bytes, except that x87's kind 10 is stored in 16."""
    if kind is not None and not 0 < kind <= 16:
        return replace(intrinsic_typing(base, None, options), guessed=True)
    if base in ("integer", "logical"):
        size = kind or options.default_integer
        return Typing(ir.IntegerType(size) if base == "integer" else ir.BooleanType(size))
    size = kind or (options.default_double if base.startswith("double") else options.default_real)
    is_complex = base.endswith("complex")
    return Typing(ir.FloatType((16 if size == 10 else size) << is_complex, is_complex))


def constant(context: FortranContext, node: syntax.Node) -> int | None:
    """Return the value of a kind or a length, if it can be worked out."""
    with context.nested():
        try:
            return constant_of(expressions.scalar(context, node))
        except Unsupported:
            return None


def resolve(context: FortranContext, spec: syntax.TypeSpec) -> Typing:
    if spec.base == "character":
        length = constant(context, spec.kind) if spec.kind else 1
        return Typing(ir.OpaqueType("character", length))
    if spec.base in INTRINSIC_TYPES:
        kind = constant(context, spec.kind) or -1 if spec.kind else None
        typing = intrinsic_typing(spec.base, kind, context.options)
        context.scope.program.are_types_exact &= not typing.guessed
        return typing
    symbol = context.scope.specific(spec.name) if spec.name != "*" else None
    if isinstance(symbol, BuiltinType):
        return symbol.typing
    if isinstance(symbol, Derived):
        return Typing(symbol.record, symbol, polymorphic=spec.base == "class")
    return Typing(ir.OpaqueType(f"{spec.base}({spec.name})"), polymorphic=spec.base == "class")


def named(context: FortranContext, node: syntax.Node) -> Typing:
    """Resolve a type that was read as an expression, as in `type is (real(8))`."""
    kind = None
    if isinstance(node, syntax.Apply) and node.arguments:
        kind, node = node.arguments[0], node.base
    if not isinstance(node, syntax.Identifier):
        raise Unsupported("a type that was not understood")
    if node.name in (*INTRINSIC_TYPES, "character"):
        kind = kind.value if isinstance(kind, syntax.Keyword) else kind
        return resolve(context, syntax.TypeSpec(node.name, kind))
    return resolve(context, syntax.TypeSpec("type", name=node.name))


def typing_of(scope: FortranScope, entity: syntax.Entity) -> Typing | None:
    if entity.type:
        return resolve(FortranContext(scope, entity.origin), entity.type)
    if not (implicit := scope.implicit_type(entity.name)):
        return None
    return resolve(FortranContext(implicit[1], entity.origin), implicit[0])


def type_of(scope: FortranScope, entity: syntax.Entity, typing: Typing, is_dummy: bool) -> ir.Type:
    type_, is_pointer = typing.type, "pointer" in entity.attributes
    is_deferred = is_pointer or "allocatable" in entity.attributes
    packed = not {"allocatable", "contiguous"}.isdisjoint(entity.attributes)
    context = FortranContext(scope, entity.origin)
    for dimension in entity.shape or ():
        if is_deferred or getattr(dimension, "name", "") == _ASSUMED_RANK:
            type_ = ir.ArrayType(type_, None, None, descriptor=True, strided=not packed)
            continue
        ends = (
            dimension
            if isinstance(dimension, syntax.RangeSubscript)
            else syntax.RangeSubscript(None, dimension)
        )
        lower = _bound(context, ends.first) if ends.first else ONE
        upper = _bound(context, ends.last) if ends.last else None
        extent = Axis(lower, upper).count if lower and upper else None
        assumed = is_dummy and ends.last is None
        type_ = ir.ArrayType(type_, lower, extent, assumed, strided=assumed and not packed)
    if typing.type == ir.OpaqueType("character", None) and entity.type and entity.type.kind:
        # A length that is no constant is worked out on entry, and may read any data.
        length = _bound(context, entity.type.kind)
        context.block += [ir.Evaluate(length, context.span)] if length else []
    scope.prologue += context.block
    return ir.PointerType(type_) if is_pointer else type_


def is_assumed_rank(data: DataObject, scope: FortranScope) -> bool:
    shape = entities.entity_of(scope, data.variable.name).shape or ()
    return any(getattr(dimension, "name", "") == _ASSUMED_RANK for dimension in shape)


def _bound(context: FortranContext, node: syntax.Node) -> ir.Expression | None:
    """Types cannot refer to temporaries, so a bound that needs statements is left unknown."""
    with context.nested() as needed:
        try:
            value = expressions.scalar(context, node)
        except Unsupported:
            return None
    context.block += (*needed, ir.Evaluate(value, context.span)) if needed else ()
    return None if needed or not isinstance(value.type, ir.IntegerType) else value


def _parts(derived: Derived, seen: set[Derived]) -> list[DataObject]:
    """Return the components that a value of the type owns, at every depth."""
    found = []
    for owner in derived.lineage():
        for entity in owner.definition.components:
            data = entities.member(owner, entity.name)
            if isinstance(data, DataObject) and "pointer" not in data.attributes:
                found.append(data)
                if (inner := data.typing.derived) and inner not in seen:
                    seen.add(inner)
                    found += _parts(inner, seen)
    return found


def runs_hidden_code(typing: Typing, on_assignment: bool = False) -> bool:
    """Tell whether ending a value's life may call a finaliser, or copying it a defined assignment.

    The dynamic type of a polymorphic value may have either.
    """
    if typing.polymorphic:
        return True
    if not typing.derived:
        return False
    parts = _parts(typing.derived, {typing.derived})
    for each in (typing, *(part.typing for part in parts)):
        if each.polymorphic:
            return True
        for owner in each.derived.lineage() if each.derived else ():
            definition = owner.definition
            assigns = on_assignment and any(group.name == "=" for group in definition.generics)
            if definition.finalisers or assigns:
                return True
    return False
