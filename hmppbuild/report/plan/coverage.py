"""How much of the code the plan rests on."""

from collections import defaultdict
from collections.abc import Sequence

from hmppbuild.plan.entries import AnalysedShare, Cause
from hmppbuild.report.cpu.entries import CpuRunEntry
from hmppbuild.report.document import FileStatus, FunctionEntry, Status

_MOST_CAUSES = 10


def trust_in(
    files: Sequence[FileStatus], functions: Sequence[FunctionEntry], run: CpuRunEntry | None
) -> AnalysedShare:
    failed = [function for function in functions if function.failure]
    explained = {function.file for function in failed}
    places: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file.status is Status.SKIPPED or (file.reason and file.path not in explained):
            places[file.reason].append(file.path)
    for function in failed:
        places[function.failure or ""].append(f"{function.file}:{function.line}")
    causes = [Cause(reason, len(each), each[0]) for reason, each in places.items()]
    causes.sort(key=lambda cause: (-cause.count, cause.reason))
    return AnalysedShare(
        files=len(files),
        files_partial=sum(file.status is Status.PARTIAL for file in files),
        files_skipped=sum(file.status is Status.SKIPPED for file in files),
        functions=len(functions),
        functions_skipped=len(failed),
        causes=tuple(causes[:_MOST_CAUSES]),
        unanalysed_share=_unanalysed(functions, run) if run and run.sampled_seconds else None,
    )


def _unanalysed(functions: Sequence[FunctionEntry], run: CpuRunEntry) -> float:
    analysed = {(each.file, each.name) for each in functions if not each.failure}
    seconds = sum(f.self_seconds for f in run.functions if (f.file, f.name) not in analysed)
    return round(min(seconds / run.sampled_seconds, 1), 4)
