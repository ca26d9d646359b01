"""What `name(...)`, CALL and defined operations refer to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    arguments,
    calls,
    constructors,
    designators,
    entities,
    expressions,
    generics,
    intrinsics,
    libraries,
    linkage,
    reductions,
    subroutines,
    typings,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import convert
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import (
    Actual,
    Alias,
    Builtin,
    DataObject,
    Derived,
    Foreign,
    Generic,
    ProcedureSymbol,
    StatementFunction,
    Symbol,
)
from hmppbuild.frontend.fortran.lowering.values import (
    StoredValue,
    Typing,
    Unsupported,
    Value,
    scalar,
)
from hmppbuild.ir import walk

_LARGEST_SUBSTITUTION = 16


def apply(context: FortranContext, node: syntax.Apply) -> Value:
    base = node.base
    if isinstance(base, syntax.Identifier):
        symbol = context.lookup(base.name)
        if not _is_subscripted(symbol, node):
            return _required(_invoke(context, symbol, base.name, node, is_function=True))
    if isinstance(base, syntax.Component):
        owner = expressions.lower(context, base.base)
        derived = owner.typing.derived
        if derived and not isinstance(entities.member(derived, base.name), DataObject):
            return _required(_invoke_bound(context, owner, base, node, is_function=True))
        return designators.subscript(context, designators.component(context, owner, base), node)
    return designators.subscript(context, expressions.lower(context, base), node)


def call(context: FortranContext, node: syntax.Node) -> None:
    if isinstance(node, syntax.Identifier | syntax.Component):
        node = syntax.Apply(node, (), node.start, node.end)
    match node:
        case syntax.Apply(base=syntax.Identifier(name=name)):
            _invoke(context, context.lookup(name), name, node, is_function=False)
        case syntax.Apply(base=syntax.Component() as base):
            _invoke_bound(context, expressions.lower(context, base.base), base, node, False)
        case _:
            raise Unsupported("a call that was not understood")


def _required(result: Value | None) -> Value:
    if result is None:
        raise Unsupported("a subroutine that is used as a function")
    return result


def _is_subscripted(symbol: Symbol | None, node: syntax.Apply) -> bool:
    if isinstance(symbol, Alias) or (isinstance(symbol, DataObject) and symbol.rank):
        return True
    is_substring = any(isinstance(argument, syntax.RangeSubscript) for argument in node.arguments)
    return is_substring and (symbol is None or isinstance(symbol, DataObject))


def _invoke(
    context: FortranContext, symbol: Symbol | None, name: str, node: syntax.Apply, is_function: bool
) -> Value | None:
    span = context.span_of(node)
    if isinstance(symbol, StatementFunction):
        return _expand(context, symbol, name, node)
    is_dummy = isinstance(symbol, DataObject) and symbol.variable.storage is ir.Storage.REFERENCE
    is_open = (
        symbol is None
        or isinstance(symbol, DataObject)
        or (isinstance(symbol, Foreign) and not symbol.certain and not symbol.fallback)
    )
    is_builtin = intrinsics.is_function if is_function else subroutines.is_subroutine
    if is_open and not is_dummy and is_builtin(name):
        symbol = Builtin(name)
    if isinstance(symbol, Foreign):
        is_untyped = is_function and not libraries.result_of(symbol)
        if is_untyped or symbol.places or symbol.fallback:
            raise symbol.unsupported
    is_generic = isinstance(symbol, Generic | Builtin | Derived)
    nodes: Sequence[syntax.Node] = node.arguments
    if isinstance(symbol, Builtin):
        nodes = intrinsics.with_known_kind(context, symbol.name, nodes)
    actuals = arguments.lower(context, nodes, is_tolerant=not is_generic)
    if isinstance(symbol, Generic):
        fallback = symbol.derived or (Builtin(name) if is_builtin(name) else None)
        symbol = generics.resolve(symbol, actuals) or fallback
        if symbol is None:
            raise Unsupported(f"the generic `{name}`, whose specific procedure was not found")
    match symbol:
        case Builtin() if is_function:
            return _spanned(intrinsics.function(context, symbol.name, actuals), symbol.name, span)
        case Builtin():
            subroutines.subroutine(context, symbol.name, actuals, span)
            return None
        case Derived():
            return constructors.structure(context, symbol, actuals)
        case ProcedureSymbol():
            return calls.invoke(context, symbol, name, actuals, span, is_function)
        case None | DataObject() | Foreign():
            routine = _undeclared(context, symbol, name, actuals)
            if isinstance(symbol, Foreign) and symbol.is_library:
                actuals = libraries.as_passed(symbol.name, actuals)
            return calls.invoke(context, routine, name, actuals, span, is_function)
    raise Unsupported(f"`{name}`, which is not a procedure")


def _undeclared(
    context: FortranContext,
    symbol: DataObject | Foreign | None,
    name: str,
    actuals: Sequence[Actual],
) -> ProcedureSymbol:
    """Describe a procedure that is known only from being called."""
    key = linkage.external_name(name, context.options)
    if isinstance(symbol, DataObject):
        is_dummy = symbol.variable.storage is ir.Storage.REFERENCE
        return ProcedureSymbol(
            name, key, result=symbol.typing, through=symbol if is_dummy else None
        )
    if isinstance(symbol, Foreign):
        if not symbol.is_library:
            context.emit(ir.Opaque(symbol.what, arguments.places_of(actuals), context.span))
        key = linkage.external_name(symbol.name, context.options)
        return ProcedureSymbol(name, key, result=libraries.result_of(symbol))
    entity = syntax.Entity(name, context.origin)
    return ProcedureSymbol(name, key, result=typings.typing_of(context.scope, entity))


def _invoke_bound(
    context: FortranContext,
    owner: Value,
    base: syntax.Component,
    node: syntax.Apply,
    is_function: bool,
) -> Value | None:
    """Call a type-bound procedure, or one that a component points to."""
    span, derived = context.span_of(node), owner.typing.derived
    if not derived:
        raise Unsupported(f"`{span.text}`, a procedure of a type that was not seen")
    actuals = arguments.lower(context, node.arguments, is_tolerant=False)
    component = entities.member(derived, base.name)
    if isinstance(component, ProcedureSymbol):
        pointer = designators.component(context, owner, base)
        assert isinstance(pointer, StoredValue)
        entity = next(each for each in derived.components if each.name == base.name)
        passing = syntax.TypeBoundProcedure(base.name, "", entity.attributes, entity.binding or "")
        actuals = generics.with_object(passing, component, owner, actuals)
        return calls.invoke(context, component, base.name, actuals, span, is_function, pointer)
    routine, actuals = generics.resolve_bound(owner, base.name, actuals)
    return calls.invoke(context, routine, base.name, actuals, span, is_function)


def defined_operation(context: FortranContext, name: str, operands: Sequence[Value]) -> Value:
    actuals = [Actual(operand) for operand in operands]
    routine = generics.resolve_operator(context, name, actuals)
    if routine is None:
        raise Unsupported(f"the operator `{name}`, whose definition was not found")
    return _required(calls.invoke(context, routine, routine.name, actuals, context.header, True))


def define_statement_function(context: FortranContext, statement: syntax.Statement) -> bool:
    """Take an assignment as the definition of a statement function, if that is what it is."""
    target = statement.items[0]
    if not (isinstance(target, syntax.Apply) and isinstance(target.base, syntax.Identifier)):
        return False
    name, scope = target.base.name, context.scope
    dummies = tuple(each.name for each in target.arguments if isinstance(each, syntax.Identifier))
    symbol = context.lookup(name)
    is_scalar = symbol is None or (isinstance(symbol, DataObject) and not symbol.rank)
    if not is_scalar or len(dummies) != len(target.arguments) or name in scope.dummies:
        return False
    scope.define(name, StatementFunction(statement, dummies, scope))
    return True


def _declared_typing(function: StatementFunction, name: str) -> Typing:
    symbol = function.scope.lookup(name)
    if isinstance(symbol, DataObject):
        return symbol.typing
    typing = typings.typing_of(function.scope, entities.entity_of(function.scope, name))
    if typing is None:
        raise Unsupported(f"`{name}`, which has no type")
    return typing


def _expand(
    context: FortranContext, function: StatementFunction, name: str, node: syntax.Apply
) -> Value:
    if len(node.arguments) != len(function.dummies):
        raise Unsupported(f"the statement function `{name}`, with other arguments than it takes")
    inner = FortranContext(function.scope, function.definition.origin)
    inner.frame, inner.block = context.frame, context.block
    for dummy, argument in zip(function.dummies, node.arguments, strict=True):
        typing = _declared_typing(function, dummy)
        value = convert(expressions.scalar(context, argument), typing.type)
        inner.names[dummy] = Alias(scalar(_small(context, value, dummy), typing))
    typing = _declared_typing(function, name)
    result = convert(expressions.scalar(inner, function.definition.items[1]), typing.type)
    return scalar(result, typing)


def _small(context: FortranContext, value: ir.Expression, name: str) -> ir.Expression:
    """Integers are substituted, to keep subscripts affine, unless they would grow too large."""
    size = len(list(islice(walk.subexpressions(value), _LARGEST_SUBSTITUTION + 1)))
    limit = _LARGEST_SUBSTITUTION if isinstance(value.type, ir.IntegerType) else 1
    return value if size <= limit else context.keep(value, name)


def _spanned(value: Value, name: str, call: ir.Span) -> Value:
    """The temporary that takes a reduction's result gets the span of the call."""
    total = value.at(()) if name in reductions.KEYWORDS and not value.rank else None
    return scalar(replace(total, span=call), value.typing) if isinstance(total, ir.Name) else value
