"""Sampled runs, spelt briefly.

A stack is words from the outside in: `main:3` is the user's, `~f:5` is inlined, `+f:5` is an OpenMP
body, and `exp@libm.so.6` is a library's, where `?` has no symbol.
"""

from functools import cache

from hmppbuild.analysis.findings import UnitFindings
from hmppbuild.profile.cpu.model import (
    NO_SYMBOL,
    CpuRun,
    Process,
    ProfiledFunction,
    Sample,
    StackFrame,
)
from tests.report.samples import FILE, document


@cache
def stack(text, file=FILE):
    frames = []
    for word in text.split():
        if "@" in word:
            name, module = word.split("@")
            function = ProfiledFunction(NO_SYMBOL.name if name == "?" else name, None, module)
            frames.append(StackFrame(function, None, 0))
        else:
            name, line = word.lstrip("~+").split(":")
            function = ProfiledFunction(name, file, "app")
            frames.append(StackFrame(function, file, int(line), word[0] == "~", word[0] == "+"))
    return tuple(frames)


def process(*threads, file=FILE, **given):
    """Each thread maps its stacks to their seconds."""
    samples = tuple(
        Sample(stack(text, file), seconds, number)
        for number, thread in enumerate(threads)
        for text, seconds in thread.items()
    )
    return Process("app", None, samples, (), **given)


def sampled(*processes, **changes):
    seconds = sum(sample.seconds for each in processes for sample in each.samples)
    given = {"name": "run1", "tool": "sampler", "command": ("./app",), "recorded": "", "status": 0}
    given |= {"cpu_seconds": seconds, "wall_seconds": seconds, "period_seconds": 0.001}
    given |= {"sources": (), "sampler": "perf", "processes": processes}
    return CpuRun(**(given | changes))


def shown(run, *loops, functions=(), **options):
    """The run's entry and its views."""
    made = document(UnitFindings(functions, loops), runs=[run], **options)
    return made.report.runs[0], made.run_views[run.name]


def paths(views, tree=None):
    """Each node's path from the root, with its self and total seconds. A loop is `@LINE`."""
    names, found = [], {}
    for node in tree or views.top_down:
        scope = views.scopes[node.scope]
        name = f"@{scope.line}" if scope.kind.value == "loop" else scope.name
        names.append(f"{names[node.parent]} {name}".strip() if node.parent >= 0 else "")
        own, total = found.get(names[-1], (0, 0))
        found[names[-1]] = (own + node.self_seconds, total + node.total_seconds)
    return found
