"""Calls, and the pure library functions that need none."""

import re

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend.c import arithmetic, library, places
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.arithmetic import converted
from hmppbuild.frontend.c.context import NOTHING, CContext, Operand
from hmppbuild.frontend.c.failure import UnreadableError
from hmppbuild.frontend.c.nodes import Node
from hmppbuild.frontend.c.symbols import FunctionSymbol

_EXTREMA = {"fmin": ir.Operator.MIN, "fmax": ir.Operator.MAX}
_ATOMIC = re.compile(r"__(?:atomic|sync|c11_atomic)_")
_ATOMIC_TEST = re.compile(r"compare_exchange|bool_compare|atomic_test_and_set|lock_free")


def call(cx: CContext, node: Node, is_used: bool) -> Operand:
    span = cx.span(node.coord, spelt=True)
    if isinstance(node.name, c_ast.ID):
        symbol = cx.scope.find(node.name.name)
        if symbol is None or isinstance(symbol, FunctionSymbol):
            arguments = [places.value(cx, argument) for argument in node.args.exprs]
            return call_by_name(cx, node.name.name, arguments, span, is_used)
    callee = places.value(cx, node.name)
    type_ = callee.type.target if isinstance(callee.type, c.Pointer) else None
    if not isinstance(type_, c.CFunction):
        raise UnreadableError(f"`{span.text}` calls something that is not a function")
    arguments = [places.value(cx, argument) for argument in node.args.exprs]
    if isinstance(callee.expression, ir.FunctionAddress):
        key = callee.expression.key
        name = key.rpartition(":")[2]
        if isinstance(symbol := cx.scope.find(name), FunctionSymbol) and symbol.key == key:
            return call_by_name(cx, name, arguments, span, is_used)
    name = cx.span(node.name.coord, spelt=True).text
    return _emit(cx, callee.expression, name, type_, arguments, span, is_used)


def call_by_name(
    cx: CContext, name: str, arguments: list[Operand], span: ir.Span, is_used: bool
) -> Operand:
    routine = _routine(cx, name)
    is_users = routine is not None and (
        routine.is_defined or routine.is_internal or routine.key != name
    )
    if library.NON_LOCAL_JUMPS.fullmatch(name) or (routine and routine.returns_twice):
        cx.emit(ir.Opaque(f"the non-local jump of `{library.plain_name(name)}`", (), span))
    if routine and is_users:
        return _emit(cx, routine.key, name, routine.type, arguments, span, is_used)

    plain = library.plain_name(name)
    if pure := _pure(cx, name, routine, arguments):
        return pure
    # The user's own `add_overflow` is not what `__builtin_add_overflow` calls.
    original = _routine(cx, plain)
    if original and not (original.is_system and original.key == plain):
        original = None
    if plain != name and (original or library.undeclared_result(plain)):
        extra = library.check_arguments(name, len(arguments))
        for position in extra:
            if not isinstance(checked := arguments[position].expression, ir.Integer):
                cx.emit(ir.Evaluate(checked, span))
        arguments = [item for position, item in enumerate(arguments) if position not in extra]
        name, routine = plain, original
    if _ATOMIC.match(name):
        cx.emit(ir.Opaque(f"the atomic operation `{span.text}`", (), span))
    type_ = routine.type if routine else c.CFunction(_undeclared_result(cx, name, arguments))
    return _emit(cx, routine.key if routine else name, name, type_, arguments, span, is_used)


def _routine(cx: CContext, name: str) -> FunctionSymbol | None:
    for symbol in (cx.scope.find(name), cx.symbols.linked.get(name)):
        if isinstance(symbol, FunctionSymbol):
            return symbol
    return None


def _pure(
    cx: CContext, name: str, routine: FunctionSymbol | None, arguments: list[Operand]
) -> Operand | None:
    is_built_in = name.startswith("__builtin_")
    is_system = routine is not None and routine.is_system
    # glibc's macros use names such as `__isnan` and `__bswap_32`.
    plain = (
        name[2:].replace("_", "") if is_system and name[:2] == "__" else library.plain_name(name)
    )
    signature = library.PURE.get(plain)
    if (
        signature is None
        or not (is_built_in or is_system or library.is_reserved(plain))
        or len(arguments) != len(signature.parameters)
        or not all(isinstance(argument.type, c.Arithmetic) for argument in arguments)
    ):
        return None
    result = cx.target.named[signature.result]
    # With another type it is the user's own function, defined in another file.
    if routine and c.lowered(routine.type.result) != result.lowered:
        return None
    operands = tuple(
        converted(item, cx.target.named[type_] if type_ else item.type).expression
        for item, type_ in zip(arguments, signature.parameters, strict=True)
    )
    if extremum := _EXTREMA.get(plain[:4]):
        return Operand(ir.Binary(extremum, operands[0], operands[1], result.lowered), result)
    return Operand(ir.Intrinsic(plain, operands, result.lowered), result)


def _undeclared_result(cx: CContext, name: str, arguments: list[Operand]) -> c.Type:
    if _ATOMIC_TEST.search(name) or name.endswith("_overflow"):
        return cx.target.bool if name.startswith("__") else cx.target.int
    if _ATOMIC.match(name) and arguments and isinstance(arguments[0].type, c.Pointer):
        return c.unqualified(arguments[0].type.target)
    if name in ("__builtin_frame_address", "__builtin_return_address"):
        return c.Pointer(c.VOID)
    match library.undeclared_result(name):
        case "pointer":
            return c.Pointer(cx.target.char if name.startswith("st") else c.VOID)
        case "size":
            return cx.target.size_t
    return c.UNKNOWN if name.startswith(("__builtin_", "__atomic_")) else cx.target.int


def _emit(
    cx: CContext,
    callee: str | ir.Expression,
    name: str,
    type_: c.CFunction,
    arguments: list[Operand],
    span: ir.Span,
    is_used: bool,
) -> Operand:
    declared = type_.parameters or ()
    passed = tuple(
        _passed(cx, argument, declared[position] if position < len(declared) else None)
        for position, argument in enumerate(arguments)
    )
    result = cx.temporary(type_.result, span) if is_used and not c.is_void(type_.result) else None
    cx.emit(ir.Call(callee, name, passed, result, span))
    return NOTHING if result is None else Operand(result, type_.result)


def _passed(cx: CContext, argument: Operand, parameter: c.Type | None) -> ir.Expression:
    # A transparent union is passed as the member that the argument matches.
    if parameter is None or isinstance(parameter, c.Record):
        if argument.type == cx.target.named["float"]:
            return converted(argument, cx.target.double).expression
        return arithmetic.promoted(cx, argument).expression
    # A prototype knows no variable extents, and converting to it would only lose the caller's.
    if isinstance(parameter, c.Pointer) and isinstance(argument.type, c.Pointer):
        targets = c.unqualified(parameter.target), c.unqualified(argument.type.target)
        if isinstance(targets[0], c.CArray) and c.compatible(*targets):
            return argument.expression
    return converted(argument, parameter).expression
