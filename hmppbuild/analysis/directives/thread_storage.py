"""What declarations say about threads, wherever they stand.

A front end puts an `Opaque` before each access to such a variable, so it is known even when the
declaration is in another file's module, or gives it another name.
"""

from hmppbuild import ir
from hmppbuild.ir.walk import statements_in, subexpressions


def leading_variable(place: ir.Expression) -> ir.Variable | None:
    """The `p` of `p->x[i]`."""
    return next((p.variable for p in subexpressions(place) if isinstance(p, ir.Name)), None)


def per_thread(function: ir.Function) -> set[ir.Variable]:
    """The `threadprivate` and `_Thread_local` variables that it names."""
    places = _marked(function, ir.OpaqueKind.THREAD_LOCAL)
    return set(filter(None, map(leading_variable, places)))


def atomic_places(function: ir.Function) -> list[ir.Place]:
    """Those whose type is `_Atomic`."""
    return _marked(function, ir.OpaqueKind.ATOMIC)


def _marked(function: ir.Function, kind: ir.OpaqueKind) -> list[ir.Place]:
    return [
        place
        for each in statements_in(function.body)
        if isinstance(each, ir.Opaque) and each.kind is kind
        for place in each.places
    ]
