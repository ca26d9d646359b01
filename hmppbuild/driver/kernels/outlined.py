"""Leads from the name that a compiler gave an offloaded region to its function and loop."""

import re
from collections import defaultdict
from collections.abc import Iterable

from hmppbuild.analysis.findings import FunctionFinding, LoopFinding, UnitFindings
from hmppbuild.driver.kernels.gcc_numbering import gcc_region
from hmppbuild.language import Language
from hmppbuild.launcher.compilers import language_of
from hmppbuild.profile.gpu.names import Outlined, Scheme
from hmppbuild.report.gpu.origin import KernelSource

_MAIN = "MAIN__"
_MODULE_PROCEDURE = re.compile(r"__(\w+?)_MOD_(\w+)")
# For a static function NVHPC puts the file's name in front: `_8layers_c_softmax`.
_FILE_PREFIX = re.compile(r"^_\d+\w+?_c_")


class Regions:
    """The functions and loops of a project, by the names that compilers give their regions."""

    def __init__(self, findings: UnitFindings) -> None:
        self._functions: dict[str, list[FunctionFinding]] = defaultdict(list)
        self._spelt: dict[str, set[FunctionFinding]] = defaultdict(set)
        programs = {f.file: f.name for f in findings.functions if f.symbol == _MAIN}
        for function in findings.functions:
            self._functions[function.file].append(function)
            for spelling in _spellings(function, programs.get(function.file, _MAIN)):
                self._spelt[spelling].add(function)
        self._loops: dict[tuple[str, str], list[LoopFinding]] = defaultdict(list)
        for loop in findings.loops:
            self._loops[loop.file, loop.function].append(loop)

    def find(self, region: Outlined) -> KernelSource | None:
        """The loop; else the directive, if it heads no loop; else the function."""
        hosts = self._spelt[region.host] or self._spelt[_plain(region)]
        if len(hosts) > 1 and region.line:
            hosts = {host for host in hosts if region.line in self._lines(host)}
        if len(hosts) != 1:
            return None
        (host,) = hosts
        lines = self._lines(host)
        loops = [loop for loop in self._loops[host.file, host.name] if loop.line in lines]
        line = region.line
        if region.scheme is Scheme.HMPP:
            nests = [loop.line for loop in loops if loop.kernel and not loop.driver]
            line = dict(enumerate(nests)).get(region.ordinal or 0)
        elif region.ordinal is not None:
            line = gcc_region([found.directive for found in host.directives], region.ordinal)
        if line is not None and line in lines:
            directive = next((found for found in host.directives if line in found.lines), None)
            start = directive.first_statement if directive else line
            if loop := next((loop for loop in loops if loop.line == start), None):
                return KernelSource(host.file, loop.line, host.name, loop.end_line)
            if directive:
                return KernelSource(host.file, line, host.name)
        return KernelSource(host.file, host.line, host.name)

    def _lines(self, host: FunctionFinding) -> range:
        """Less the procedures that it contains, which come last."""
        starts = (f.line for f in self._functions[host.file] if host.line < f.line < host.end_line)
        return range(host.line, min(starts, default=host.end_line + 1))


def _spellings(function: FunctionFinding, program: str) -> Iterable[str]:
    """The function's name in GCC's, flang's, NVHPC's and Cray's kernels."""
    yield from (function.name, function.symbol)
    if not _is_fortran(function.file):
        return
    # A procedure that is private or contained has `file::host::name` for a symbol.
    scopes: list[str] = []
    for part in function.symbol.split("::")[1:] or [function.symbol]:
        if procedure := _MODULE_PROCEDURE.fullmatch(part):
            scopes += procedure.groups()
        else:
            scopes.append(part.removeprefix("__").removesuffix("_MOD"))
    if function.symbol == _MAIN:
        yield "_QQmain"
    elif scopes[0] == _MAIN:
        yield f"_QFP{function.name}"
        scopes[0] = program
    elif "_MOD" in function.symbol:
        module, *hosts, name = scopes
        yield f"__{module}_MOD_{name}"
        yield f"_QM{module}{''.join(f'F{host}' for host in hosts)}P{name}"
        yield "$".join(reversed(scopes))
    else:
        *hosts, name = (scope.removesuffix("_") for scope in scopes)
        yield f"_Q{''.join(f'F{host}' for host in hosts)}P{name}"
    yield "_".join(scope.removesuffix("_") for scope in scopes)


def _plain(region: Outlined) -> str:
    """The host's name without what its compiler adds beyond the spellings above."""
    if region.scheme is Scheme.GCC:
        # A contained procedure is `name.0`, which is `name$0` in PTX.
        return re.sub(r"[.$]\d+$", "", region.host)
    if region.scheme is Scheme.NVHPC:
        bare = region.host.rstrip("_")
        return _MAIN if bare == "MAIN" else _FILE_PREFIX.sub("", bare)
    return region.host.removesuffix("_") if region.scheme is Scheme.CRAY else region.host


def _is_fortran(file: str) -> bool:
    return language_of(file) is Language.FORTRAN
