"""A function that a `codelet` directive names cannot be a codelet.

A codelet runs whole on the device, and sees only what is copied there for its arguments. So it
returns no value, uses no static or global variable that is not `resident` or constant, takes no
pointers to pointers, is not recursive, does no input or output, allocates nothing, and calls only
mathematical functions and others that keep to the same.

Before::

    float factor;

    #pragma hmpp scale codelet, target=CUDA, args[x].io=inout
    void scale(int n, float x[n]) {
      for (int i = 0; i < n; i++)
        x[i] *= factor;
    }

After::

    #pragma hmpp scale codelet, target=CUDA, args[x].io=inout
    void scale(int n, float x[n], float factor) {
      for (int i = 0; i < n; i++)
        x[i] *= factor;
    }
"""

from collections.abc import Iterator

from hmppbuild.analysis.codelets import codelet_obstacles
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.rules.rule import Finding, rule


@rule("not-a-codelet", Severity.BLOCKER)
def not_a_codelet(studied: AnalysedFunction) -> Iterator[Finding]:
    unit, function = studied.definition.unit, studied.definition.function
    on_prototypes = [d for d in unit.directives if d.governs and d.governs.text == function.name]
    is_declared = any(d.construct == "codelet" for d in (*function.directives, *on_prototypes))
    if is_declared and not function.failure and (obstacles := codelet_obstacles(studied)):
        yield Finding(
            function.span,
            f"`{function.name}` is declared a codelet, but {'; '.join(obstacles)}. Pass all that "
            "it uses as arguments, and leave the rest to its caller.",
            (("obstacles", len(obstacles)),),
        )
