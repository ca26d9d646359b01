"""Findings and runs for the report's tests."""

from dataclasses import replace
from pathlib import Path

from hmppbuild.analysis.findings import (
    Advice,
    Clauses,
    FunctionFinding,
    Linear,
    LoopFinding,
    Reduction,
    Severity,
    UnitFindings,
    Verdict,
)
from hmppbuild.profile.cpu.model import (
    CallCount,
    CpuRun,
    Process,
    ProfiledFunction,
    Sample,
    StackFrame,
)
from hmppbuild.profile.gpu import model as gpu
from hmppbuild.report.assemble import assemble
from hmppbuild.report.document import FileStatus, Status
from hmppbuild.report.gpu.assemble import Measurements
from hmppbuild.report.gpu.origin import KernelSource

ROOT = Path("/project")
FILE = "/project/src/a.c"
MARKUP = "<img src=x onerror=alert(1)>[red]\x1b[31m\udce9"
SHOWN_MARKUP = "<img src=x onerror=alert(1)>[red]\\x1b[31m\\xe9"
SOURCE = """\
double dot(int n, double *x, double *y)
{
    double s = 0;
    for (int i = 0; i < n; i++)
        s += x[i] * y[i];
    for (int i = 1; i < n; i++)
        x[i] += x[i - 1];
    return s;
}
"""


def loop(line, verdict=Verdict.PARALLEL, *, file=FILE, length=2, **changes):
    given = {"column": 5, "function": "f", "depth": 1, "header": "for (;;)", "reason": "because"}
    given |= {"kernel": True, "action": f"Mend line {line}.", "end_line": line + length - 1}
    return LoopFinding(file=file, line=line, verdict=verdict, **(given | changes))


def advice(line, rule="parallel-kernel", severity=Severity.HINT, *, file=FILE):
    return Advice(rule, severity, file, line, "f", f"about `{rule}`")


def run(samples, calls=(), *, file=FILE, **changes):
    """Samples are (function, line, seconds); calls are (function, line, callee, count)."""

    def stack(function, line):
        return (StackFrame(ProfiledFunction(function, file), file, line),)

    process = Process(
        "app",
        None,
        tuple(Sample(stack(name, line), seconds) for name, line, seconds in samples),
        tuple(
            CallCount(stack(name, line), ProfiledFunction(to, file), n)
            for name, line, to, n in calls
        ),
    )
    given = {"name": "run1", "tool": "gprof", "command": ("./app",), "recorded": "", "status": 0}
    given |= {"cpu_seconds": sum(sample[2] for sample in samples), "wall_seconds": 1, "sources": ()}
    return CpuRun(period_seconds=0.01, processes=(process,), **(given | changes))


def kernel(name, total_us=100.0, sectors=None, launches=2):
    """`sectors` are those of one request, for loads and for stores."""
    counts = {}
    for op, each in zip(("ld", "st"), sectors or (), strict=False):
        counts[f"l1tex__t_requests_pipe_lsu_mem_global_op_{op}.sum"] = 1000
        counts[f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum"] = 1000 * each
    counters = tuple(
        gpu.GpuCounter(key, "", gpu.Statistic(launches, launches * count, count, count))
        for key, count in sorted(counts.items())
    )
    time = None if total_us is None else gpu.Statistic(launches, total_us)
    return gpu.MeasuredKernel(
        name, launches, time, ((gpu.Shape((8, 1, 1), (128, 1, 1)), launches),), counters
    )


def gpu_run(*kernels, name="gpu1", warnings=(), **profile):
    return gpu.GpuRun(
        name, "import", (), "", (gpu.Profile("ncu", kernels, **profile),), 0, warnings
    )


def document(*units, files=(), runs=(), root=ROOT, **options):
    options.setdefault("gpu", Measurements())
    return assemble(findings=units, files=files, runs=runs, root=root, **options)


def full_document(root, name="dot.c", text=SOURCE, words="dot"):
    """Has something for every key and every view. `words` goes wherever a user's text can."""
    path = root / name
    root.mkdir(exist_ok=True)
    path.write_bytes(text.encode(errors="surrogateescape"))
    file = str(path)
    reductions = (Reduction("+", "s"), Reduction("max", "t", f"t.{words}"))
    clauses = Clauses(("j",), ("k",), (Linear("p", 2), Linear("q", words)), reductions)
    here = {"file": file, "function": words, "header": words}
    unit = UnitFindings(
        functions=(
            FunctionFinding(words, words, file, 1, 9),
            FunctionFinding("broken", "broken", file, 9, 9, f"cannot parse `{words}`"),
        ),
        loops=(
            loop(4, Verdict.CONDITIONAL, assumes=(f"`{words}` is apart",), clauses=clauses, **here),
            loop(6, Verdict.SERIAL, reason=f"`x[i - 1]` was written before by {words}", **here),
        ),
        advice=(
            Advice("reduction", Severity.WARNING, file, 4, words, words, ((words, 0.25),), words),
            advice(6, "not-parallel", Severity.BLOCKER, file=file),
        ),
    )
    counted = kernel(words, 300.0, (4, 32))
    named = gpu.GpuCounter(words, words, gpu.Statistic.of(0.5))
    on_gpu = gpu_run(
        replace(counted, counters=(*counted.counters, named)),
        kernel("library", 100.0),
        name=words,
        warnings=(f"Later launches of {words} were not profiled.",),
        transfers=(gpu.Transfers(gpu.CopyDirection.TO_DEVICE, 3, 4_000_000, 600.0),),
        events=(
            gpu.TimelineEvent.of(gpu.CopyDirection.TO_DEVICE, 0, 600),
            gpu.TimelineEvent.of(words, 700, 300),
        ),
        devices=(words,),
        source=words,
    )
    samples = [(words, 5, 3), (words, 7, 1)]
    return document(
        unit,
        files=[
            FileStatus(file, "c", Status.ANALYSED),
            FileStatus(str(root / "gone.cpp"), "c++", Status.SKIPPED, f"not analysed: {words}"),
        ],
        runs=[run(samples, [("main", 9, words, 1200)], file=file, name=words, command=(words,))],
        root=root,
        gpu=Measurements((on_gpu,), origins={words: KernelSource(file, 4, words, 5)}),
        notices=[f"Mind {words}."],
    )
