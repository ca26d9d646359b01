"""Finds the offloaded region that GCC calls `FUNCTION._omp_fn.N`."""

from collections.abc import Iterator, Sequence

from hmppbuild.ir import Directive, Model

_BUILDS = ({Model.OPENMP}, {Model.OPENACC}, {Model.OPENMP, Model.OPENACC})


def gcc_region(directives: Sequence[Directive], ordinal: int) -> int | None:
    """The line of that region, among a function's directives. None if it is ambiguous."""
    offloaded = [directive for directive in directives if directive.offloads]
    if len(offloaded) == 1:
        return offloaded[0].span.line
    # The numbers depend on which of the two models the build turned on.
    found = {
        directive.span.line
        for models in _BUILDS
        for number, directive in _numbered([d for d in directives if d.model in models])
        if number == ordinal and directive.offloads
    }
    return found.pop() if len(found) == 1 else None


def _numbered(directives: Sequence[Directive]) -> Iterator[tuple[int, Directive]]:
    """GCC numbers every region that it outlines, for the host too, in the order of the text."""
    number = 0
    previous = ""
    for directive in directives:
        if directive.construct.startswith(("end", "cancel", "declare")):
            continue
        yield number, directive
        if directive.model is Model.OPENACC:
            number += directive.offloads
            continue
        on_host = directive.construct.startswith("teams") and not previous.startswith("target")
        number += on_host + directive.offloads
        number += sum(word in ("parallel", "task", "taskloop") for word in directive.words)
        if directive.words[:1] == ("loop",) or directive.words[-2:] == ("teams", "loop"):
            return  # Whether `loop` becomes a parallel region is the compiler's choice.
        previous = directive.construct
