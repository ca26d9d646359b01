r"""A nest reads or writes a file or the terminal, itself or through a callee.

A GPU thread has no files, and what it prints comes in no order. The input or output has to move to
a loop of its own, which stays on the host.

Before::

    #include <stdio.h>

    void square(int n, double *x) {
      for (int i = 0; i < n; i++) {
        x[i] *= x[i];
        printf("%g\n", x[i]);
      }
    }

After::

    #include <stdio.h>

    void square(int n, double *x) {
      for (int i = 0; i < n; i++)
        x[i] *= x[i];
      fwrite(x, sizeof *x, n, stdout);
    }
"""

from collections.abc import Iterator

from hmppbuild.analysis.events import EventKind
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.nests import Nest
from hmppbuild.analysis.verdicts.reasons import happening
from hmppbuild.rules.rule import Finding, rule


@rule("io-call", Severity.BLOCKER)
def io_call(nest: Nest) -> Iterator[Finding]:
    events = [event for event in nest.root.record.events if event.kind is EventKind.INPUT_OUTPUT]
    if events:
        first = min(events, key=lambda event: event.fatal)
        cure = (
            "Record the error in a flag, and report it after the nest."
            if first.fatal
            else "Move it to a loop of its own, before or after the nest."
        )
        path = " → ".join([*first.path, first.what.strip("`")])
        yield Finding(
            nest.root,
            f"The nest does input or output: {happening(first)}. {cure}",
            (("calls", len({event.span for event in events})), ("call_path", path)),
        )
