"""What can still be said of a function that could not be read: its name and its loops."""

from itertools import pairwise

from hmppbuild import ir
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.context import CContext, FunctionState
from hmppbuild.frontend.c.externals import declared_names
from hmppbuild.frontend.c.loops import ALWAYS, located_loop
from hmppbuild.frontend.c.symbols import FunctionSymbol
from hmppbuild.frontend.c.tokens import closer

_NESTING_LIMIT = 100


def guess_routine(cx: CContext) -> FunctionSymbol | None:
    """Declare the function whose head the current tokens start with, if they show its name."""
    values = [token.value for token in cx.tokens]
    head = values[: values.index("{")] if "{" in values else values
    called = {value for value, after in pairwise(head) if after in "()"}
    name = next((name for name in declared_names(head) if name in called), None)
    if name is None:
        return None
    routine = cx.symbols.linked.get(name)
    if not isinstance(routine, FunctionSymbol):
        is_internal = "static" in head
        key = f"{cx.symbols.source}:{name}" if is_internal else name
        routine = FunctionSymbol(name, key, c.CFunction(c.UNKNOWN), is_internal)
        cx.symbols.linked[name] = cx.file_scope.names[name] = routine
    routine.is_defined = True
    return routine


def failed_function(cx: CContext, routine: FunctionSymbol, reason: str) -> ir.Function:
    values = [token.value for token in cx.tokens]
    first = values.index(routine.name)
    span = cx.span((first, len(values) - 1))
    cx.frame = FunctionState(routine.key, routine.key)
    outline = _Outline(cx, values)
    while outline.at < len(values):
        outline.statement(0)
    body = (ir.Opaque("code that could not be read", (), span), *cx.block)
    return ir.Function(
        routine.key,
        routine.name,
        span,
        (),
        None,
        body,
        routine.is_internal,
        routine.is_replaceable,
        reason,
    )


class _Outline:
    """Follows statements by their keywords and brackets alone, and emits the loops."""

    def __init__(self, cx: CContext, values: list[str]) -> None:
        self._cx = cx
        self._values = values
        self.at = 0

    def _next(self) -> str:
        return self._values[self.at] if self.at < len(self._values) else "}"

    def _skip_parentheses(self) -> None:
        if self._next() == "(":
            self.at = closer(self._values, self.at) + 1

    def statement(self, depth: int) -> None:
        first, word = self.at, self._next()
        if depth > _NESTING_LIMIT and first < len(self._values):
            self.at = closer(self._values, first) + 1
            return
        self.at = min(first + 1, len(self._values))
        if word == "{":
            while self._next() != "}":
                self.statement(depth + 1)
            self.at = min(self.at + 1, len(self._values))
        elif word in ("for", "while", "do"):
            self._loop(first, depth)
        elif word in ("if", "switch"):
            self._skip_parentheses()
            self.statement(depth + 1)
            if self._next() == "else":
                self.at += 1
                self.statement(depth + 1)
        elif word not in ";}":
            while self._next() not in (";", "{", "}", "for", "while", "do", "if", "switch"):
                self.at += 1
            self.at += self._next() == ";"

    def _loop(self, first: int, depth: int) -> None:
        cx, is_do = self._cx, self._values[first] == "do"
        number = cx.frame.new_id()
        if not is_do:
            self._skip_parentheses()
        with cx.collecting() as body:
            self.statement(depth + 1)
        if is_do and self._next() == "while":
            self.at += 1
            runs_once = self._values[self.at : self.at + 3] == ["(", "0", ")"]
            self._skip_parentheses()
            self.at += self._next() == ";"
            if runs_once:
                cx.block += body
                return
        control = ir.Tested((), (), ALWAYS, ())
        cx.emit(located_loop(cx, number, (first, self.at - 1), control, tuple(body)))
