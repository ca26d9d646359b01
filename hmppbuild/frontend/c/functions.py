"""Function definitions."""

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend.c import declarations, declarators, naming, statements
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.context import CContext, FunctionState
from hmppbuild.frontend.c.failure import UnreadableError
from hmppbuild.frontend.c.nodes import Node, attributes_of
from hmppbuild.frontend.c.scrubber import is_c89
from hmppbuild.frontend.c.symbols import FunctionSymbol


def declare(cx: CContext, node: Node) -> FunctionSymbol:
    """Enter a definition's name in its scope."""
    head = node.decl
    type_ = cx.type_of(head)
    assert isinstance(type_, c.CFunction)
    routine = declarations.declare_routine(cx, head, type_, cx.scope is not cx.file_scope)
    routine.is_defined |= not cx.is_system
    # In GNU C89 such a body serves for inlining only, and the real one is elsewhere.
    if "extern" in head.storage and any("inline" in word for word in head.funcspec):
        routine.is_replaceable |= is_c89(cx.options.standard) or "gnu_inline" in attributes_of(head)
    return routine


def nested(cx: CContext, node: Node) -> None:
    define(cx, node, declare(cx, node))


def define(cx: CContext, node: Node, routine: FunctionSymbol) -> None:
    outer = cx.frame
    prefix = routine.key if routine.is_internal else f"{cx.symbols.source}:{routine.key}"
    frame = cx.frame = FunctionState(routine.key, prefix, routine.name)
    last = node.body.coord[0]
    span = cx.span((declarations.name_extent(node.decl)[0], last))
    if not c.is_void(routine.type.result):
        frame.result = cx.local("<result>", routine.type.result, ir.Storage.TEMPORARY)
    with cx.collecting() as body, cx.scoped():
        parameters = _parameters(cx, node)
        frame.locals += [(name, symbol, None) for name, symbol in cx.scope.names.items()]
        cx.statement(node.body)
        if frame.has_computed_goto:
            statements.dispatch(cx, cx.span((last, last)))
    if missing := frame.jumps - frame.labels:
        name = min(missing).partition("#")[0]
        raise UnreadableError(f"it jumps to `{name}`, which is no label of the same function")
    scopes = (naming.local_scope(cx),)
    cx.frame, cx.frames[routine.key] = outer, frame
    result = cx.symbols.variable(frame.result) if frame.result else None
    cx.functions.append(
        ir.Function(
            routine.key,
            routine.name,
            span,
            parameters,
            result,
            tuple(body),
            routine.is_internal,
            routine.is_replaceable,
            scopes=scopes,
        )
    )


def _parameters(cx: CContext, node: Node) -> tuple[ir.Variable, ...]:
    arguments = node.decl.type.args
    listed = (
        [x for x in arguments.params if not isinstance(x, c_ast.EllipsisParam)] if arguments else []
    )
    old_style = {item.name: item for item in node.param_decls or ()}
    implicit = [x for x in listed if isinstance(x, c_ast.ID) and x.name not in old_style]
    modern = [x for x in listed if not isinstance(x, c_ast.ID)]
    variables = {}
    for item in (*implicit, *old_style.values(), *modern):
        is_implicit = isinstance(item, c_ast.ID)
        declared = cx.target.int if is_implicit else cx.type_of(item)
        type_ = declared if is_implicit else declarators.parameter_type(item, declared)
        if not c.is_void(type_):
            parameter = cx.local(item.name or "<unnamed>", type_, ir.Storage.AUTOMATIC)
            parameter.extent = declared.extent if isinstance(declared, c.CArray) else None
            cx.scope.names[parameter.name] = parameter
            variables[item.name or item] = cx.symbols.variable(parameter)
    return tuple(variables[key] for item in listed if (key := item.name or item) in variables)
