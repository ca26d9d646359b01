"""Substitution in expressions, sections and statements. What does not change is shared."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from hmppbuild.ir import expressions as e
from hmppbuild.ir.source import Span
from hmppbuild.ir.types import Type
from hmppbuild.ir.variables import Variable

T = TypeVar("T")


class Substitution:
    """Replaces each expression for which `change` gives another, outermost first.

    A replacement is not searched again. To give up, let `change` raise. With `in_types`, the
    bounds in types and in variables' declarations are rewritten as well.
    """

    def __init__(
        self, change: Callable[[e.Expression], e.Expression | None], *, in_types: bool = False
    ) -> None:
        self._change = change
        self._kept = (Span, e.Integer) if in_types else Span | e.Integer | Variable | Type
        # Keeps a shared node shared. It holds the original too, so that no address is reused.
        self._done: dict[int, tuple[object, Any]] = {}

    def __call__(self, node: T) -> T:
        if not (isinstance(node, tuple) or is_dataclass(node)):
            return node
        if id(node) not in self._done:
            self._done[id(node)] = node, self._rewritten(node)
        result: T = self._done[id(node)][1]
        return result

    def _rewritten(self, node: Any) -> object:
        if isinstance(node, tuple):
            items = tuple(map(self, node))
            return node if all(a is b for a, b in zip(items, node, strict=True)) else items
        if isinstance(node, e.Expression) and (changed := self._change(node)):
            return changed
        if isinstance(node, self._kept):
            return node
        parts = ((field.name, getattr(node, field.name)) for field in fields(node))
        changes = {name: new for name, old in parts if (new := self(old)) is not old}
        return replace(node, **changes) if changes else node


def substitute(node: T, change: Callable[[e.Expression], e.Expression | None]) -> T:
    """Apply a `Substitution` to an expression, a section, a statement or a tuple of them."""
    return Substitution(change)(node)
