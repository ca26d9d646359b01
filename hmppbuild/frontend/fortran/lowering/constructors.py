"""Array and structure constructors, complex literals, and the implied DO."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    arguments,
    arrays,
    calls,
    expressions,
    places,
    typings,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import ONE, convert, kind_of
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual, DataObject, Derived, ProcedureSymbol
from hmppbuild.frontend.fortran.lowering.values import (
    StoredValue,
    Typing,
    Unsupported,
    Value,
    array_type,
    scalar,
    scalar_of,
)

_PLAIN_DATA = ir.IntegerType | ir.FloatType | ir.BooleanType


def complex_number(context: FortranContext, parts: Sequence[Value]) -> Value:
    shared = expressions.shared_typing(*parts)
    is_real = isinstance(shared.type, ir.FloatType)
    type_ = ir.FloatType(
        2 * (kind_of(shared.type) if is_real else context.options.default_real), True
    )
    operands = tuple(map(scalar_of, parts))
    texts = [
        each.text if isinstance(each, ir.Literal) else str(each.value)
        for each in operands
        if isinstance(each, ir.Literal | ir.Integer)
    ]
    if len(texts) == len(operands):
        return scalar(ir.Literal(f"({', '.join(texts)})", type_), replace(shared, type=type_))
    return scalar(ir.Intrinsic("cmplx", operands, type_), replace(shared, type=type_))


def structure(context: FortranContext, derived: Derived, actuals: Sequence[Actual]) -> Value:
    """Lower a structure constructor. A pointer component is given its target's address."""
    components = {each.name: each for each in derived.components}
    ordered = arguments.in_order(list(components), actuals)
    operands: list[ir.Expression] = []
    parts: list[ir.Initialised] = []
    names = list(components) if ordered else [""] * len(actuals)
    for name, actual in zip(names, ordered or actuals, strict=True):
        value = actual.value if actual else None
        if isinstance(value, ProcedureSymbol):
            given: list[ir.Expression] = [calls.function_address(context, value)]
        else:
            given = arrays.read_whole(context, value) if value else []
        if isinstance(value, StoredValue) and (
            not name or "pointer" in components[name].attributes
        ):
            given.insert(0, places.address_of(value.place))
        operands += given
        is_size = given and isinstance(given[0].type, ir.IntegerType)
        if is_size or (given and not isinstance(ir.scalar_of(given[0].type), _PLAIN_DATA)):
            parts.append(ir.Initialised((name,), given[0]))
    typing = Typing(derived.record, derived)
    whole = ir.Intrinsic(derived.definition.name, tuple(operands), typing.type)
    return scalar(ir.Arbitrary((whole,), typing.type, tuple(parts) if ordered else None), typing)


def own_index(context: FortranContext, name: str, storage: ir.Storage) -> DataObject:
    """Make an index whose scope is one statement or construct. It borrows its namesake's kind."""
    outer = context.lookup(name)
    is_integer = isinstance(outer, DataObject) and isinstance(outer.typing.type, ir.IntegerType)
    typing = (
        outer.typing if isinstance(outer, DataObject) and is_integer else Typing(context.integer)
    )
    return DataObject(context.variable(name, typing.type, storage), typing)


def counted(context: FortranContext, index: ir.Name, bounds: syntax.RangeSubscript) -> ir.Counted:
    if not bounds.first or not bounds.last:
        raise Unsupported("a loop without both of its bounds")
    ends = [expressions.scalar(context, end) for end in (bounds.first, bounds.last)]
    ends.append(expressions.scalar(context, bounds.step) if bounds.step else ONE)
    return ir.Counted(index, *(convert(end, index.type) for end in ends))


def implied_do(
    context: FortranContext, control: ir.Counted, lower_items: Callable[[], list[ir.Expression]]
) -> list[ir.Expression]:
    """Return sections that hold all that an implied DO's items read.

    It becomes a loop of its own only if its items need statements, such as calls.
    """
    with context.nested() as body:
        reads = lower_items()
    varying = {control.index.variable}
    if body:
        if reads:
            body.append(ir.Evaluate(ir.Intrinsic("items", tuple(reads), ir.VOID), context.span))
        context.loop(next(context.frame.numbers), ir.LoopKind.DO, control, body, context.span)
    found: list[ir.Expression] = [control.first, control.last, control.step]
    for place in (place for read in reads for place in places.places_in(read)):
        root = places.root_of(place)
        is_inner = isinstance(root, ir.Name) and (
            root.variable in varying or (body and root.variable.storage is ir.Storage.TEMPORARY)
        )
        if not is_inner:
            found.append(_widened(place, varying, needs_statements=bool(body)))
    return found


def _widened(place: ir.Place, varying: set[ir.Variable], needs_statements: bool) -> ir.Place:
    if needs_statements:
        return places.with_subscripts(place, lambda _: places.WHOLE)
    return places.widened(place, varying)


def array(context: FortranContext, node: syntax.Operation) -> Value:
    items = node.operands
    typings_found: list[Typing] = []
    if node.operator == "[::]":
        typings_found.append(typings.named(context, items[0]))
        items = items[1:]
    is_flat = True

    def read(nodes: Sequence[syntax.Node]) -> list[ir.Expression]:
        nonlocal is_flat
        found: list[ir.Expression] = []
        for item in nodes:
            if isinstance(item, syntax.Iteration):
                is_flat = False
                found += repeat(item)
                continue
            value = expressions.lower(context, item)
            typings_found.append(value.typing)
            is_flat &= not value.rank
            found += arrays.read_whole(context, value)
        return found

    def repeat(item: syntax.Iteration) -> list[ir.Expression]:
        index = own_index(context, item.index.name, ir.Storage.TEMPORARY)
        control = counted(context, ir.Name(index.variable, context.span), item.range)
        with context.naming({item.index.name: index}):
            return implied_do(context, control, lambda: read(item.items))

    operands = tuple(read(items))
    if not typings_found:
        raise Unsupported("an array constructor without a type")
    typing, type_ = typings_found[0], array_type(typings_found[0].type, 1, ONE)
    if is_flat:
        type_ = ir.ArrayType(typing.type, ONE, ir.Integer(len(operands), ir.INT))
    is_constant = is_flat and all(isinstance(each, ir.Integer | ir.Literal) for each in operands)
    read_whole = operands if is_flat else (ir.Intrinsic("items", operands, type_),)
    place = context.keep(ir.Arbitrary(read_whole, type_), "constructor")
    return StoredValue(typing, place, elements=operands if is_constant else ())
