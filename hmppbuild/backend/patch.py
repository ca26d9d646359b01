"""Writes an offload plan as a diff, and tells the planner beforehand what the text allows."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.backend.data_region import keep_on_device
from hmppbuild.backend.declarations import declarations_for
from hmppbuild.backend.fortran import FortranFile
from hmppbuild.backend.kernel import KernelWriter
from hmppbuild.backend.rewriter import Rewrite, Rewriter
from hmppbuild.backend.source import Edit
from hmppbuild.transform.model import Note, Patch
from hmppbuild.transform.plan import OffloadPlan, PlannedKernel, Removal
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import PatchJob

_DIRECTIVE = re.compile(r"\s*(#\s*pragma\s|[!c*]\$)", re.IGNORECASE)
_NOT_CODE = re.compile(
    r"^(\s*#(?!\s*pragma\s+hmppcg)|(\s*!|[c*])(\$(?!hmppcg)|\w{3}\$))", re.IGNORECASE | re.MULTILINE
)


class PatchWriter:
    """The `Editor` of a `PatchJob`."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter

    def write(self, job: PatchJob, plan: OffloadPlan) -> Patch:
        rewriter, remarks = self._rewriter, list(plan.remarks)
        members = keep_on_device(job, rewriter, plan, remarks) if plan.model.offloads else {}
        for kernel in plan.kernels:
            member = members.get(kernel.loop.loop.span)
            rewriter.add(declarations_for(rewriter, kernel))
            rewriter.add(KernelWriter(rewriter, kernel).changes(plan.resident, member))
        for removal in plan.removals:
            try:
                rewriter.add(self._removed(removal))
            except Refusal as refusal:
                span = removal.directive.span
                remarks.append(Note(span.file, span.line, f"directive kept: {refusal}"))
        refusals = tuple(sorted(set(plan.refusals)))
        return Patch(rewriter.diff(), len(plan.nests), refusals, tuple(sorted(set(remarks))))

    def real_path(self, file: str) -> Path:
        return self._rewriter.real_path(file)

    def check(self, kernels: Sequence[PlannedKernel]) -> None:
        rewriter = self._rewriter
        first, *others = (KernelWriter(rewriter, kernel).changes() for kernel in kernels)
        if any(other != first for other in others):
            raise Refusal(
                "it is compiled more than once, and the compiles need different directives",
                "Report on one configuration at a time, or edit the template by hand.",
            )
        for kernel in kernels:
            # Another kernel may yet give any of its globals a lasting copy, which needs updates.
            updated = KernelWriter(rewriter, kernel).changes(dict(kernel.globals_used))
            rewriter.check([*declarations_for(rewriter, kernel), *first, *updated])

    def can_collapse(self, definition: Definition, outer: ir.Loop, inner: ir.Loop) -> bool:
        layout = definition.function.layout
        try:
            whole, nested = (self._rewriter.around(definition, x.span) for x in (outer, inner))
        except Refusal:
            return False
        file, loop, body = whole.file, whole.statements[-1], nested.statements[-1]
        others = [each for each in layout.inside(loop) if each not in (body, *layout.inside(body))]
        braces = [each for each in others if each.form is ir.StatementForm.BRACES]
        # The statement that a labelled DO ends on does nothing.
        rest = [s for s in others if s not in braces and file.spelling(s.span) != "continue"]
        (start, end), (first, last) = file.stretch(loop.span), file.stretch(body.span)
        gaps = file.source.text[start:first], file.source.text[last:end]
        is_plain = not (inner.span.macro or body.labelled or any(map(_NOT_CODE.search, gaps)))
        return is_plain and not rest and len(braces) <= 1

    def can_interchange(self, definition: Definition, loops: Sequence[ir.Loop]) -> bool:
        try:
            wraps = [self._rewriter.around(definition, loop.span) for loop in loops]
            file = wraps[0].file
            headers = [file.header(w.statements[-1], x) for w, x in zip(wraps, loops, strict=True)]
        except Refusal:
            return False
        source, longest = file.source, max(end - start for start, end in headers)
        for start, end in headers:
            line = source.lines[source.line_of(start) - 1].partition("!")[0].rstrip().expandtabs(6)
            overflows = (
                isinstance(file, FortranFile) and len(line) + longest - (end - start) > file.width
            )
            if overflows or "\n" in source.text[start:end]:
                return False
        return True

    def _removed(self, removal: Removal) -> Iterator[Rewrite]:
        """One that shares its line with code stays. Compilers pass over it anyway."""
        for span in filter(None, (removal.directive.span, removal.directive.end)):
            file = self._rewriter.file(removal.unit_id, span.file)
            if not span.macro and _DIRECTIVE.match(file.source.lines[span.line - 1]):
                start, end = map(file.source.offset, (span.line, max(span.line, span.end_line) + 1))
                yield Rewrite(file, Edit(start, end, ""))
