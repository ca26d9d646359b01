"""An `hmpp-ignore` comment names a rule that does not exist.

A misspelt name silences nothing, and misleads whoever reads the comment.

Before::

    void smooth(int n, double *u) {
      // hmpp-ignore: not-paralel
      for (int i = 1; i < n; i++)
        u[i] += u[i - 1];
    }

After::

    void smooth(int n, double *u) {
      // hmpp-ignore: not-parallel
      for (int i = 1; i < n; i++)
        u[i] += u[i - 1];
    }
"""

from collections.abc import Iterator
from difflib import get_close_matches

from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.rules.rule import NAMES, Finding, rule


@rule("unknown-rule", Severity.WARNING)
def unknown_rule(function: AnalysedFunction) -> Iterator[Finding]:
    for loop in function.loops():
        for name in loop.loop.silenced:
            if name not in NAMES:
                near = get_close_matches(name, NAMES, n=1)
                step = f"Did you mean `{near[0]}`?" if near else "The report lists the rules."
                yield Finding(loop, f"`hmpp-ignore` names `{name}`, which is no rule. {step}")
